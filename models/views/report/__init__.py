"""The views of `ax report`."""
