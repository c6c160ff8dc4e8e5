-- The few calls that may name a commit, so that finding them reads no other.
CREATE INDEX call_commit ON call (session_id)
WHERE commit_sha IS NOT NULL OR (instr(command, 'git') AND instr(output, '] '));

-- Cursors are now compressed with zstd. Without one, a source that still exists is read again.
UPDATE source_file SET cursor = NULL, size = -1;
