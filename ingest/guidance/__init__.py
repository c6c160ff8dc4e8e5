"""The files that steer agents, and the tools that a repository uses."""
