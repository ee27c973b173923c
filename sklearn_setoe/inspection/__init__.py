"""What a fitted model says about its axes, its participants and its sets."""
