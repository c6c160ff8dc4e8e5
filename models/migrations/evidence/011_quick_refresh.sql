-- Every refresh reads these columns of all rows, and the tables themselves are wide.
CREATE INDEX source_file_stamp ON source_file (path, size, mtime_ns, version, retry_at);
CREATE INDEX session_cwd ON session (cwd);
