"""The team store: sharing this machine's history in PostgreSQL, and reading everyone's."""
