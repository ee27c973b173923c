"""One fit: starts, held-out splits, the search, calibration and warm starts."""
