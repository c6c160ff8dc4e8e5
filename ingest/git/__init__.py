"""Repositories, projects and commit attribution."""
