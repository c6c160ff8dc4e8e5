"""The redactor. Secrets are masked before anything is stored; the home folder, before anything leaves."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from ingest.sieve import sieve

MASK = "[REDACTED_SECRET]"

# The letters just matched began a word, or followed an escape such as a spelled-out \n.
_EDGE = r"(?:(?<![A-Za-z0-9].{{{0}}})|(?<=\\[nrt].{{{0}}}))".format
_PEM = r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z ]{0,40}-----|\Z)"
# Each rule needs one of these in the text, so a new rule may need a new sign.
_SHAPE_SIGNS = "sk-|k_live_|AIza|gh[pousr]_|github_pat_|xox|A[KS]IA|eyJ|PRIVATE KEY|://[^/]*@"
# A pattern runs only on text that holds its needle (a single rare letter is the quickest), and starts
# with a literal, which `re` finds quickly. Group 1 is masked where there is one, else the whole match.
_SHAPES = [
    (rule, needle, re.compile(pattern))
    for rule, needle, pattern in (
        ("api_key", "sk-", rf"sk-{_EDGE(3)}[A-Za-z0-9_-]{{12,}}"),
        ("api_key", "k_live_", r"k_live_([A-Za-z0-9]{12,})"),
        ("api_key", "z", r"AIza[A-Za-z0-9_-]{30,}"),
        ("github_token", "_", rf"g(?:h[pousr]_{_EDGE(4)}|ithub_pat_)[A-Za-z0-9_]{{12,}}"),
        ("slack_token", "xox", r"xox[a-z]-[A-Za-z0-9-]{8,}"),
        ("aws_key", "I", r"A[KS]IA[A-Z0-9]{12,}"),
        ("jwt", "J", rf"(?a)eyJ{_EDGE(3)}[\w-]{{6,2000}}+\.[\w-]{{3,}}+\.[\w-]*"),
        ("private_key", "Y", _PEM),
        ("url_password", "@", r"://[^\s/:@]{0,200}:([^\s/]{1,400})@"),
    )
]

_QUOTED = r"""\\"((?>[^"\\\n]|\\[^"]){1,4000}+)\\"|"((?>[^"\\\n]|\\.){1,4000}+)"|'([^'\n]{1,4000}+)'"""
_BARE = r"""["']?([^\s"'`=<>{\[(|,;&\\][^\s"'`\\]*)"""
_VALUE = rf"""[a-z0-9_-]{{0,40}}+\\?["']?\]?[ \t]*(?::=|=>|[:=])[ \t]*(?:{_QUOTED}|{_BARE})"""
_NAMES = {"token": "token", "secret": "secret", "passw": "passw", "key": "api[_-]?key"}
_NAMED = [(needle, re.compile(name + _VALUE)) for needle, name in _NAMES.items()]
_HEADER = re.compile(
    r"""authorization\\?["']?\]?[ \t]*[:=][ \t]*\\?["']?"""
    r"""(?>(?:bearer|basic|token|digest) +)?+([^\s"'\\]{4,})"""
)
_SECRET_KEY = re.compile("|".join((*_NAMES.values(), "authorization")), re.IGNORECASE)
# A name counts before a value that is more than a whole number, or in the JSON key of a text.
_CLOSERS = r",;})\]"
_NO_COUNT = (
    rf"""[^0-9 ]| [^0-9]| ?[0-9]+(?:[{_CLOSERS}]+[0-9]|[{_CLOSERS}]*(?:[^0-9{_CLOSERS}"'\\\s]|\\[bu]))"""
)
_NAME_SIGNS = (
    f"(?i-u:{_SECRET_KEY.pattern})"
    rf"""(?:[A-Za-z0-9_-]*(?:[\\"'\] \t]|\\t)*[:=](?:{_NO_COUNT})|(?:[^"\\]|\\.)*"\s*:\s*")"""
)
_SIGNS = f"{_SHAPE_SIGNS}|{_NAME_SIGNS}"
# Values that hide nothing: numbers, flags, type names, variables, calls, and the mask itself.
_HARMLESS = re.compile(
    r"(?:[-+]?\d[\d.,_]*[km]?|true|false|null|none|nil|undefined|str|string|int|number|bool|boolean)\W*$"
    r"|\$\{|\$\(|\$[a-z_]+\W*$|[a-z_.]+\(|\[redacted_|:",
    re.IGNORECASE,
)
# Source code: after a space, a keyword, or an unquoted name without digits and then code's punctuation.
_CODE = re.compile(
    r"(?<= )(?:(?:await|new|async) |[A-Za-z_][A-Za-z_.?\[\]]*+(?:[,;)](?:\s|$)|[<)]| (?:[|=}]|\?\?)))"
)
_YAML_KEY = re.compile(r"[ \t]*(?:- )?[\w.-]+: +")
_SECRET_LETTERS = string.ascii_letters + string.digits + "+/=._-"
_MARGIN = 200


def may_hold_secret(text: str) -> bool:
    """False for most text, JSON included: masking it, or the data that it spells, would change nothing."""
    return sieve(_SIGNS)(text if text.isascii() else text.encode("ascii", "replace"))


def mask(text: str, counts: Counter[str] | None = None) -> str:
    """The text with its secrets masked. `counts` gains one for each, by rule."""
    if len(text) < 8 or not may_hold_secret(text):
        return text
    spans = sorted(_secrets(text))
    if not spans:
        return text
    pieces, done = [], 0
    for start, end, rule in spans:
        if start >= done and not text.startswith(MASK, start):
            pieces += [text[done:start], MASK]
            if counts is not None:
                counts[rule] += 1
            done = end
        elif start < done:
            done = max(done, end)
    return "".join(pieces) + text[done:]


def _secrets(text: str) -> Iterator[tuple[int, int, str]]:
    # Not `text.lower()` below, which is slow beyond ASCII, and makes a few letters longer.
    plain = text if text.isascii() else text.encode("ascii", "replace").decode()
    for rule, needle, pattern in _SHAPES if sieve(_SHAPE_SIGNS)(plain) else ():
        if needle in text:
            for found in pattern.finditer(text):
                yield *found.span(found.lastindex or 0), rule
    if ":" not in text and "=" not in text:
        return
    lower = plain.lower()
    if "authorization" in lower:
        for found in _HEADER.finditer(lower):
            if not _HARMLESS.match(found[1]):
                yield *found.span(1), "authorization"
    for needle, pattern in _NAMED:
        if needle in lower:
            for found in pattern.finditer(lower):
                start, end = found.span(found.lastindex or 0)
                if not (_HARMLESS.match(text, start, end) or _CODE.match(text, start)):
                    yield start, _value_end(text, start, end), "named_secret"


def _value_end(text: str, start: int, end: int) -> int:
    """An unquoted YAML value runs to the end of its line."""
    before = text[max(0, start - 80) : start].rpartition("\n")[2]
    if not _YAML_KEY.fullmatch(before):
        return end
    return end + len(text[end : end + _MARGIN].partition("\n")[0].rstrip())


def excerpt(text: str, limit: int) -> str:
    """Masked, then cut to two thirds from the head and one from the tail, saying how much went."""
    if len(text) <= limit and not may_hold_secret(text):
        return text
    tail_size = limit // 3
    head_size = limit - tail_size
    if len(text) <= limit + 2 * _MARGIN or "PRIVATE KEY" in text:
        head = tail = text = mask(text)
        if len(text) <= limit:
            return text
    else:
        # Only the ends are searched. The margins, less any word cut in two, keep a secret whole.
        head = mask(text[: head_size + _MARGIN].rstrip(_SECRET_LETTERS))
        tail = mask(text[-tail_size - _MARGIN :].lstrip(_SECRET_LETTERS))
    head, tail = head[:head_size], tail[-tail_size:]
    return f"{head}\n[… {len(text) - len(head) - len(tail):,} characters cut …]\n{tail}"


def mask_data(value: Any, limit: int | None = None, counts: Counter[str] | None = None) -> Any:
    """JSON-like data with every string masked, and cut if a limit is given."""
    if isinstance(value, str):
        return excerpt(value, limit) if limit and len(value) > limit else mask(value, counts)
    if not isinstance(value, dict):
        if isinstance(value, (list, tuple)):
            return [mask_data(item, limit, counts) for item in value]
        return mask_data(str(value), limit, counts) if isinstance(value, PurePath) else value
    masked = {}
    for key, item in value.items():
        if not _is_ordinary(key):
            if isinstance(item, str) and item and _SECRET_KEY.search(key) and not _is_plain(key, item):
                item = MASK
                if counts is not None:
                    counts["named_secret"] += 1
            key = mask(key, counts)
        masked[key] = item if item is None or type(item) is int else mask_data(item, limit, counts)
    return masked


@lru_cache(maxsize=512)
def _is_ordinary(key: str) -> bool:
    """The same few keys come in every call."""
    return not _SECRET_KEY.search(key) and mask(key) == key


def _is_plain(key: str, value: str) -> bool:
    # ax's own `token_source_quality` describes counts.
    return key.endswith("_quality") or _HARMLESS.match(value) is not None


def outgoing(value: Any, home: Path, counts: Counter[str] | None = None) -> Any:
    """Text or JSON-like data as it may leave the machine: no secrets, and `~` for the home folder."""
    folder = str(home).rstrip("/\\")
    if len(folder) < 4:
        return mask_data(value, counts=counts)
    front, back = _home_patterns(folder)

    def without_home(item: Any) -> Any:
        if isinstance(item, str):
            item, found = front.subn("~", item)
            if "…" in item:
                item, pieces = back.subn("~", item)
                found += pieces
            if found and counts is not None:
                counts["home"] += found
        elif isinstance(item, list):
            item = [without_home(part) for part in item]
        elif isinstance(item, dict):
            item = {without_home(key): without_home(part) for key, part in item.items()}
        return item

    return without_home(mask_data(value, counts=counts))


@cache
def _home_patterns(folder: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """The folder in any spelling, whole or cut off in the user's name; and its end, left after a cut."""

    def any_of(texts: Iterable[str]) -> str:
        choices = "|".join(map(re.escape, sorted(set(texts), key=len, reverse=True))) or "(?!)"
        # For a number, an error's cause says <n> and a signature N.
        return "(?:" + re.sub(r"\d+", r"(?:\g<0>|<n>|N)", choices) + ")"

    def spellings(path: str) -> list[str]:
        slashes = [path, path.replace("\\", "/"), path.replace("\\", "\\\\"), path.replace("/", "\\/")]
        slugs = [re.sub(r"[/\\:]", "-", path), re.sub(r"[^A-Za-z0-9]", "-", path)]
        return [*slashes, *slugs, quote(path), quote(path, safe=""), path.replace("/", "%2F")]

    at = max(folder.rfind("/"), folder.rfind("\\")) + 1
    parent, name = folder[:at], folder[at:]
    starts = [start for end in range(1, len(name)) for start in spellings(name[:end]) if at > 1]
    word_end, at_cut = "(?![A-Za-z0-9])", r"(?=\s?\[?…|\Z)"
    front = f"{any_of(spellings(parent))}(?:{any_of(spellings(name))}{word_end}|{any_of(starts)}{at_cut})"
    back = rf"(?:(?<=…)|(?<=…\]\s)){any_of(folder[start:] for start in range(1, len(folder) - 1))}{word_end}"
    return re.compile(front, re.IGNORECASE), re.compile(back)
