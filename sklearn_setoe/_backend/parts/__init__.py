"""The parts of a model. A new one is a subclass of ``base.Part``, in a file of its own."""
