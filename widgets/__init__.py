"""Widgets that take plain data and post messages."""
