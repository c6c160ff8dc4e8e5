"""A failing form of command as plain data, which a guard can check before the command runs.

{"runs": ["cat", "-A"]}                     a segment runs these words, as in `Segment.runs`
{"runs": ["pytest"], "leading": true}       and starts with exactly them, so `uv run pytest` passes
{"runs": ["npm", "ci"], "without": ["-f"]}  and lacks one of those options
"""

from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import Any

from ingest.shell import Segment

Shape = Mapping[str, Any]
# After one of these the same words may run something else, so the rest of the line is not judged.
ACTIVATORS = ("source", ".", "nvm", "conda")


def fits(shape: Shape, segment: Segment) -> bool:
    words = list(shape["runs"])
    if not (segment.typed[: len(words)] == words if shape.get("leading") else segment.runs(*words)):
        return False
    wanted = set(shape.get("without", ()))
    return not wanted or not wanted <= {word.partition("=")[0] for word in segment.typed}


def any_fits(shapes: Iterable[Shape], segments: Iterable[Segment]) -> bool:
    judged = list(takewhile(lambda segment: segment.program not in ACTIVATORS, segments))
    return any(fits(shape, segment) for shape in shapes for segment in judged)
