"""From transcripts on disk to evidence in the store."""
