"""Fit cblearn's default SOE, in cblearn's own environment.

Arguments: a .npy file of triplets, dim, seed, and the .npz file to write.
"""

import sys
import time

import numpy as np
from cblearn.embedding import SOE

triplets, dim, seed = np.load(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
SOE(dim, n_init=1, max_iter=2).fit(triplets)  # first-use costs are not timed
start = time.perf_counter()
est = SOE(dim, random_state=seed).fit(triplets)
np.savez(sys.argv[4], seconds=time.perf_counter() - start, embedding=est.embedding_)
