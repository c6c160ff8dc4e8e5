-- The few calls that may name a commit, so that finding them reads no other.
CREATE INDEX call_commit ON call (session_id)
WHERE commit_sha IS NOT NULL OR (instr(command, 'git') AND instr(output, '] '));

-- Cursors are now compressed with zstd. A source that still exists is read again, for a new one.
UPDATE source_file SET cursor = NULL, version = 0;
