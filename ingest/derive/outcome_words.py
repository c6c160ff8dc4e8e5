"""The phrases in a failed call's output that decide its class."""

from ingest.derive.words import WordList


def _phrases(text: str) -> list[str]:
    return text.replace("\n", ",").split(",")


SEARCH_MISS = WordList(
    "search_miss", _phrases("no matches found, no files found, no matches, 0 matches, no results")
)

GUARDRAIL = WordList(
    "guardrail",
    _phrases("""blocked by hook, blocked by a hook, blocked by policy, rejected by policy, hook declined
    protected branch, repository rule violations, blocked: sleep, is isolated in the worktree
    pretooluse*hook, denied by*hook, denied by policy, denied by*rule, denied by the user, rejected by user
    rejected by the user, user rejected, user denied, user declined, user cancelled, cancelled by user
    requires approval, approval policy, permission to use*denied, not allowed in plan mode
    base branch policy prohibits, push protection, disallowed by robots.txt"""),
)

ENVIRONMENT_BLOCKER = WordList(
    "environment_blocker",
    _phrases("""command not found, executable file not found, is not recognized as, failed to spawn
    executable doesn't exist, bad interpreter, exec format error, spawn*enoent, connection refused
    econnrefused, econnreset, etimedout, could not resolve host, couldn't resolve host, enotfound
    eai_again, no such host, dns error, temporary failure in name resolution, name or service not known
    nodename nor servname, network is unreachable, network is down, no route to host
    error connecting to, tls handshake, certificate verify failed, failed to verify certificate
    operation not permitted, eacces, eperm, access is denied, read-only file system, erofs
    no space left on device, enospc, too many open files, ebusy, being used by another process
    database is locked, index.lock*file exists, sandbox denied, host key verification failed
    could not read from remote repository, could not read username, failed to sign the data
    address already in use, eaddrinuse, port*is already in use, port*is in use
    port is already allocated, daemon is not running, daemon running?, server is not running
    externally-managed-environment, not found in path, not found in $path, not found on path
    not in your path, could not determine executable, no version is set, unsupported engine, ebadengine
    requires go >=, requires python, requires node, requires a different python, requires rustc
    unable to locate a java runtime, java_home is not set, no .net sdks were found, linker*not found
    c compiler*not found, requires cgo, library not loaded, error while loading shared libraries
    node_modules missing, running scripts is disabled, requires elevation, must be run as root
    are you root, a password is required, a terminal is required, not a tty, cannot open display
    missing x server, out of disk, disk quota exceeded, cannot allocate memory, resource busy
    text file busy, could not get lock, dubious ownership, please tell me who you are, gh auth login
    unable to locate credentials, eneedauth, api key*not set, api_key*not set, token*is not set
    environment variable*not set, unable to access 'http, failed to download, error sending request
    getaddrinfo, ehostunreach, enetunreach, i/o timeout, dial tcp, net::err_*, proxy error, ssl error
    self-signed certificate, self signed certificate, unable to get local issuer, actively refused
    no browser is available, sandbox-exec, bwrap:, windows sandbox, blocked by*sandbox
    charmap' codec can't encode, permission to*denied to, python was not found, no tty
    env: *no such file, unsupported environment, empty reply from server, could not choose a version
    sdk location not found, open *: permission denied, mkdir *: permission denied
    cannot connect to the docker"""),
)

# Blockers too, unless a check reported faults: tests of error handling print these all the time.
SERVICE_ERROR = WordList(
    "service_error",
    _phrases("""network error, failed to connect, could not connect, couldn't connect, cannot connect
    can't connect, unable to connect, fetch failed, socket hang up, permission denied, access denied
    authentication failed, failed to authenticate, authentication required, requires authentication
    not authenticated, not logged in, bad credentials, invalid api key, token*expired, token*is invalid
    unauthorized, : forbidden, 403 forbidden, http 401, http 403, status code 401, status code 403
    rate limit exceeded, too many requests, service unavailable, bad gateway, temporarily unavailable
    please log in, please login, login required, not authorized, no credentials, credentials*expired
    session*expired, resource not accessible by, required scopes, insufficient permissions
    insufficient_quota, quota exceeded, rate limited, usage limit, overloaded, unable to fetch
    failed to fetch, connection closed, connection error, transport closed, gateway timeout
    gateway time-out, not connected, limit reached, version*is lower than, is not installed
    not a terminal, connection reset, connection timed out"""),
)

# For reports that the patterns in `ingest.derive.causes` do not know.
EXPECTED_FEEDBACK = WordList(
    "expected_feedback",
    _phrases("""tests failed, test failed, assertion failed, assertionerror, compilation failed, build failed
    failed to compile, could not compile, would reformat, would be reformatted, code style issues found
    format issues found, formatting issues found, some errors were emitted, - hook id:
    failed tests, failing tests, test run failed, test suite failed, checks failed, check failed, lint failed
    build failure, compilation error, compile error, type error:, error during build, job failed, diff in*:
    files were modified by this hook, commit-msg script failed, pre-push script failed, unused exports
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
    patch does not apply, must be unique, found multiple matches
    no tests collected, / 0 selected, no test files, matched no packages, no go files, is not in std
    no projects matched, no files matching, no files were processed, no configuration file provided
    no matching distribution, no matching version, is not in this registry, could not resolve to a
    no pull requests found, no commits between, already checked out, already used by worktree
    not fully merged, divergent branches, not possible to fast-forward, you have unmerged
    is not running*cannot be killed, no such process, no such container, no such table, no such column
    unknown process id, stdin is closed, cannot bind, positional parameter, missing expression
    missing the terminator, is not a valid statement separator, volume label syntax
    syntax of the command is incorrect, unbound variable, argument list too long, strict mode violation
    error: not found:, null-valued expression, still in progress"""),
)

REFUSAL = WordList(
    "refusal", _phrases("forbidden, unauthorized, not permitted, permission denied, blocked by")
)
