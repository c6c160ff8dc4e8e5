"""The views of `ax insights`."""
