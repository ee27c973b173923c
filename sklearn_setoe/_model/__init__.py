"""A model as plain records, each with one job. Nothing here computes with Torch."""
