"""Before Python 3.11.5, `(?:ab)*+` can keep half of a last turn that failed. `(?>ab)*+` never does."""

import pkgutil
import re
from importlib import import_module

import ingest


def patterns_in(value):
    if isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, list | tuple):
        for part in value:
            yield from patterns_in(part)


def is_unsafe(node):
    if not isinstance(node, list | tuple | re._parser.SubPattern):
        return False
    if len(node) == 2 and node[0] is re._parser.POSSESSIVE_REPEAT:
        body = node[1][2]
        if body.getwidth() != (1, 1) and [kind for kind, _ in body] != [re._parser.ATOMIC_GROUP]:
            return True
    return any(map(is_unsafe, node))


def test_a_group_repeated_possessively_is_atomic():
    assert is_unsafe(re._parser.parse("x(y|(?:ab)*+)"))
    modules = [import_module(found.name) for found in pkgutil.walk_packages(ingest.__path__, "ingest.")]
    patterns = list(patterns_in([list(vars(module).values()) for module in modules]))
    assert len(patterns) > 100
    assert [p.pattern for p in patterns if is_unsafe(re._parser.parse(p.pattern, p.flags))] == []
