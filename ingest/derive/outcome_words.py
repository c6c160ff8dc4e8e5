"""The phrases in a failed call's output that decide its class."""

from ingest.derive.words import WordList


def _phrases(text: str) -> list[str]:
    return text.replace("\n", ",").split(",")


SEARCH_MISS = WordList("search_miss", _phrases("no matches found, no files found, no matches, 0 matches"))

GUARDRAIL = WordList(
    "guardrail",
    _phrases("""blocked by hook, blocked by a hook, blocked by policy, rejected by policy, hook declined
    protected branch, repository rule violations, blocked: sleep, is isolated in the worktree"""),
)

ENVIRONMENT_BLOCKER = WordList(
    "environment_blocker",
    _phrases("""command not found, executable file not found, is not recognized as, is not installed
    failed to spawn, executable doesn't exist, bad interpreter, exec format error, spawn*enoent
    connection refused, econnrefused, connection reset, econnreset, connection timed out, etimedout
    could not resolve host, couldn't resolve host, enotfound, eai_again, no such host, dns error
    temporary failure in name resolution, name or service not known, nodename nor servname
    network is unreachable, network is down, network error, no route to host, failed to connect
    could not connect, couldn't connect, cannot connect, can't connect, unable to connect, error connecting to
    fetch failed, socket hang up, tls handshake, certificate verify failed, failed to verify certificate
    permission denied, operation not permitted, eacces, eperm, access is denied, access denied
    read-only file system, erofs, no space left on device, enospc, too many open files, ebusy
    being used by another process, database is locked, index.lock*file exists, sandbox denied
    authentication failed, failed to authenticate, authentication required, requires authentication
    not authenticated, not logged in, bad credentials, invalid api key, token*expired, token*is invalid
    unauthorized, : forbidden, 403 forbidden, http 401, http 403, status code 401, status code 403
    host key verification failed, could not read from remote repository, could not read username
    failed to sign the data, rate limit exceeded, too many requests, service unavailable, bad gateway
    address already in use, eaddrinuse, port*is already in use, port*is in use, port is already allocated
    daemon is not running, daemon running?, server is not running, is not connected
    temporarily unavailable, externally-managed-environment"""),
)

# For reports that the patterns in `ingest.derive.causes` do not know.
EXPECTED_FEEDBACK = WordList(
    "expected_feedback",
    _phrases("""tests failed, test failed, assertion failed, assertionerror, compilation failed, build failed
    failed to compile, could not compile, would reformat, would be reformatted, code style issues found
    format issues found, formatting issues found, some errors were emitted, - hook id:
    pre-commit script failed, does not meet*threshold, required test coverage*not reached"""),
)

WORKFLOW_ERROR = WordList(
    "workflow_error",
    _phrases("""no such file, enoent, file not found, file or directory not found, directory not found
    does not exist, cannot find path, cannot find the path, cannot find the file, could not find
    can't open file
    cannot access, cannot stat, is a directory, not a directory, eisdir, enotdir, already exists, file exists
    not a git repository, did not match any, unknown revision, bad revision, ambiguous argument
    not a valid object name, invalid object name, couldn't find remote ref, nothing to commit
    no changes added to commit, nothing added to commit, has no upstream branch, no tracking information
    would be overwritten, paths are ignored, non-fast-forward, updates were rejected
    you have unstaged changes
    unknown option, unknown flag, unknown shorthand flag, unknown switch, unknown command, unknown argument
    unknown json field, unknown skill, unknown tool, no such tool, no such option, no such command
    unrecognized option, unrecognized argument, unrecognized arguments, unrecognized subcommand
    unrecognized flag, illegal option, bad option, invalid option, invalid argument, invalid arguments
    invalid value, invalid choice, invalid input, invalid params, invalid parameters, unexpected argument
    flag provided but not defined, requires an argument, missing required, required arguments, usage:
    parameter cannot be found, inputvalidationerror, input validation error
    failed to parse function arguments
    missing script, script not found, no rule to make target, no test files found, no tests found
    no tests ran, cannot find main module, does not contain main module, go.mod file not found
    no matches found:, regex parse error, syntax error near, unexpected eof while, parse error near
    bad substitution, unmatched ', unmatched ", parsererror, read-only variable
    string to replace not found, matches of the string to replace, has not been read, must read
    modified since, unexpectedly modified, no changes to make, no changes made, exceeds maximum allowed
    failed to find expected lines, failed to find context, verification failed: invalid, invalid patch
    patch does not apply, must be unique, found multiple matches"""),
)

REFUSAL = WordList(
    "refusal", _phrases("forbidden, unauthorized, not permitted, permission denied, blocked by")
)
