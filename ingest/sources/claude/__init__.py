"""Claude Code transcripts."""

from ingest.sources.claude.source import ClaudeReader

reader = ClaudeReader()
