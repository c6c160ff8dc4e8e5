"""The record of what ax did, and the one way in which it changes files."""
