"""The public classes: their parameters, fitted attributes, methods and files."""
