"""Finds what agents keep getting wrong, and words a fix. `stage` runs the detectors; no model is called."""
