"""The stores, their tables and every read query."""
