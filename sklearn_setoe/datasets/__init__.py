"""Real and simulated answers about sets."""

from ._alien_eggs import fetch_alien_eggs
from ._digits import make_digit_sums
from ._faces import fetch_faces
from ._food100 import fetch_food100
from ._home import get_data_home
from ._material import fetch_material
from ._odour import fetch_odour
from ._poker import chen_score, make_poker, poker_strength
from ._reuters import fetch_reuters
from ._shapes import make_shapes
from ._simulate import make_set_triplets

__all__ = [
    "chen_score",
    "fetch_alien_eggs",
    "fetch_faces",
    "fetch_food100",
    "fetch_material",
    "fetch_odour",
    "fetch_reuters",
    "get_data_home",
    "make_digit_sums",
    "make_poker",
    "make_set_triplets",
    "make_shapes",
    "poker_strength",
]
