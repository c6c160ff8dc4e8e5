"""Failures that a user can act on. Each is shown as its message alone, never as a traceback."""


class AxError(Exception):
    exit_status = 1


class NotFound(AxError):
    pass


class UsageError(AxError):
    exit_status = 2
