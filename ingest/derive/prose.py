"""A message reduced to the writer's own sentences, in the form that word lists are matched against."""

import re
from functools import lru_cache

# What people say about the last reply comes first; a pasted log or a long brief follows it.
OPENING = 300

_PASTED = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`|^[ \t]*>[^\n]*|https?://[!-~]+|\[image[^\]\n]*\]", re.S | re.M
)
_PATH = re.compile(r"(?<!\S)['\"@]?[\w.~:-]*[/\\][\w.-]+[/\\.][!-~]*", re.ASCII)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|(?<=[。?!])(?=[^\x00-\x7f])|\s*\n\s*")
_FILLER = re.compile(
    r"(?:(?:ok|okay|oh+|ah+a?|hm+|mh|um+|uh+|eh+|so+|well|yeah|yes|alright|hey|dude|btw|also|and|but|sorry"
    r"|please|pls|honestly|haha|lol|by the way)\b[\s,.!:;-]+|[\s*•¿¡-]+)*"
)
_WORD = re.compile(r"[a-z']+")
_PUNCTUATION = str.maketrans("’‘´？！，", "'''?!,")

_SPELLED = (
    "don't doesn't didn't isn't aren't wasn't haven't hasn't shouldn't wouldn't couldn't that's you're "
    "wrong instead actually revert forgot missed should still broken incorrect already working remove "
    "unnecessary supposed why you because missing"
)


def _slips(word: str) -> list[str]:
    """The word without its apostrophe, with two neighbours swapped, and, if it is long, a letter short."""
    forms = {word, word.replace("'", "")}
    swapped = [w[:i] + w[i + 1] + w[i] + w[i + 2 :] for w in forms for i in range(len(w) - 1)]
    short = [word[:i] + word[i + 1 :] for i in range(1, len(word) - 1) if len(word) > 6]
    return [*forms, *swapped, *short]


_REPAIRS = {slip: word for word in _SPELLED.split() for slip in _slips(word)}
_REPAIRS |= {word: word for word in _SPELLED.split()}
_REPAIRS |= {
    "cant": "can't",
    "wont": "won't",
    "u": "you",
    "dosent": "doesn't",
    "dosnt": "doesn't",
    "stil": "still",
    "ur": "your",
    "im": "i'm",
    "lets": "let's",
    "theres": "there's",
    "youll": "you'll",
}


@lru_cache(maxsize=256)
def own_words(text: str) -> str:
    """Lower case, without code, quoted lines, URLs and paths."""
    lowered = text[: 8 * OPENING].lower().translate(_PUNCTUATION)
    return _PATH.sub("…", _PASTED.sub("…", lowered))[:OPENING]


@lru_cache(maxsize=256)
def sentences(text: str) -> str:
    """One to a line, each between `^` and `$`, with slips repaired. The first has `^^`."""
    repaired = _WORD.sub(lambda word: _REPAIRS.get(word[0], word[0]), own_words(text))
    parts = (" ".join(part.split()) for part in _SENTENCE_END.split(repaired))
    bare = (_FILLER.sub("", part + " ", count=1).strip().rstrip(".!。") for part in parts)
    return "^" + "\n".join(f"^{part}$" for part in bare if part.strip("… "))
