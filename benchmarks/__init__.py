"""Measurements of speed, memory and accuracy. `python -m benchmarks --help` says how to run them."""
