"""A session, sanitised, as a file that can leave the machine and be opened on another."""
