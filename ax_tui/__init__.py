"""Entry points and use cases."""
