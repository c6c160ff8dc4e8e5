"""HTML pages: the dashboard, every view, and sessions; as files, or served on loopback."""
