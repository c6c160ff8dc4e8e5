"""One module per top-level command that does more than show a view; each offers `command`."""
