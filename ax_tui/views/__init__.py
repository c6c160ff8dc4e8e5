"""Views that need more than the stores: git, settings files or a use case."""
