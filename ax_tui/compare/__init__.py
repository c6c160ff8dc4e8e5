"""Runs or sessions side by side. `build.compare` is the way in; `models.comparison` is what it gives."""
