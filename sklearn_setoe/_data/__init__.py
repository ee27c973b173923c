"""From the forms in which users hold data to a membership matrix and answers."""
