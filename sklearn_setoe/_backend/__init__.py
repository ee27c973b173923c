"""The numerical core, and the only package that imports Torch.

NumPy records go in and come out. Nothing here knows of scikit-learn.
"""
