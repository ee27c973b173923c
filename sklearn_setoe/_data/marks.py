"""What people and spreadsheets write for yes and for no, in lower case."""

TICKS = {"\u2713", "\u2714", "\u2714\ufe0f", "\u2611", "\u2705", "\u221a"}
_CROSSES = {"\u2013", "\u2717", "\u2718", "\u2610", "\u274c"}
# Spreadsheets write TRUE and FALSE in their user's language.
YES = {"true", "t", "yes", "y", "x", "+", "present", "ja", "wahr", "oui", "vrai", *TICKS}
YES |= {"checked", "*", "\u25cf", "s\u00ed", "in", "on", "included", "used", "selected"}
NO = {"false", "f", "no", "n", "-", "absent", "nein", "falsch", "non", "faux", *_CROSSES}
NO |= {"unchecked", ".", "\u2014", "\u25cb", "out", "off", "excluded", "unused", "not selected"}
MARKS = YES | NO


def read_mark(text: str) -> bool | None:
    """Whether a box is ticked, or None if the text does not say."""
    word = text.casefold()
    if word in YES or word == "1":
        return True
    return False if word in NO or word == "0" else None
