"""Retros: what one session tried, what worked, what failed, and what to do next."""
