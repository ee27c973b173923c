"""How well the answers fix the items, for ``active`` and ``uncertainty``."""
