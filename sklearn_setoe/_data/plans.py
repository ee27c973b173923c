"""The headings and words of a survey plan, which ``active`` writes and ``io`` reads."""

SHOWN = {
    "triplet": ("anchor", "left", "right"),
    "odd_one_out": ("first", "second", "third"),
    "similarity": ("first", "second"),
    "distance": ("first", "second"),
}
PURPOSE = "purpose"
QUESTION, REPEAT, CHECK = "question", "repeat", "attention check"
