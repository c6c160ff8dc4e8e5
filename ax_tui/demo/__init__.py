"""A made-up history in real transcript formats, for `ax --demo` and the tests."""
