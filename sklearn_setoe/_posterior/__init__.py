"""The posterior distribution of the item vectors, for ``active`` and ``uncertainty``."""
