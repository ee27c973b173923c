"""Real and simulated answers about sets."""

from ._food100 import fetch_food100
from ._home import get_data_home
from ._simulate import make_set_triplets

__all__ = ["fetch_food100", "get_data_home", "make_set_triplets"]
