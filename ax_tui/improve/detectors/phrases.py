"""A sentence as the words that carry its subject, so that two wordings of it can be compared."""

import re
from functools import lru_cache

from ingest.derive.message_words import STOP_WORDS

_PASTED = re.compile(
    r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*|https?://\S+|\[image[^\]\n]*\]|\([^()\n]*\)", re.S | re.M | re.I
)
_END = re.compile(r"(?<=[.?!;])\s+|(?<=[。？！])|\s*\n\s*")
# Japanese and Chinese put no spaces: a run of katakana is a word, and kana between words are grammar.
_WORD = re.compile(r"[\u30a1-\u30ff]{2,}|[\u4e00-\u9fff]+|[^\W_\u3040-\u9fff]+(?:['.][^\W_\u3040-\u9fff]+)*")
_SLIGHT_WORDS = """
    no not never always don't dont doesn't didn't isn't aren't can't cant won't shouldn't should
    must stop avoid instead rather use using used prefer why still again already told said keep
    keeps want need make sure go ahead get one way thing things more less only even really actually
    directly wait yet every time ever here's you're we're we'd there's i'm possible anymore ok hey thanks
    thank sorry pls plz well right wrong good bad fine continue proceed try put add adding added
    write writing wrote run running ran project repo remember without before after out off el la los
    las un una de del en por favor que qué y con para se es usa usar uses utiliza vez lugar nunca
    siempre le les des du et ne pas tu il utilise utiliser n'utilise jamais toujours au lieu plutôt
    pourquoi à ici sin der die das den ein eine und nicht kein keine bitte immer nie niemals statt
    anstatt benutze verwende nutze wir warum hier mit zu ist não o os em com sempre uma ao invés
    nein non нет не используй всегда никогда вместо пожалуйста и в на 使 使用 代 必 常 下 願 用 请 不要 别
"""
_SLIGHT = frozenset([*STOP_WORDS.phrases, *_SLIGHT_WORDS.split()])
_HAN_GRAMMAR = re.compile("不要|不用|应该|总是|永远|必须|使用|而不是|[请别用的了吗吧把我你们要是在都]")


def sentences(text: str) -> list[str]:
    """The writer's own, without pasted code, quoted lines, links and asides."""
    parts = (" ".join(part.split()).strip("*-• ") for part in _END.split(_PASTED.sub("", text)))
    return [part for part in parts if part]


@lru_cache(maxsize=4096)
def content(sentence: str) -> tuple[str, ...]:
    """Its words without the slight ones, each cut to its stem."""
    found: list[str] = []
    for word in _WORD.findall(_HAN_GRAMMAR.sub(" ", sentence.lower().replace("’", "'"))):
        if "\u4e00" <= word[0] <= "\u9fff":
            found += [word[at : at + 2] for at in range(len(word) - 1)]
        elif word in _SLIGHT and f"`{word}`" in sentence:
            found.append(f"`{word}`")  # as code, it is a name
        elif len(word) > 1 and word not in _SLIGHT and not word.isdigit():
            found.append(_stem(word))
    return tuple(word for word in found if word not in _SLIGHT)


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    stem = re.sub(r"(?<=\w{4})(?:ing|ed|es|e)$|(?<=\w\w[^s])s$|(?<=^pr)s$", "", word)
    return re.sub(r"(?<=\w{3})([^\Ws])\1$", r"\1", stem)


def alike(one: str, other: str) -> bool:
    """Equal but for one slip of the fingers."""
    if one == other or min(len(one), len(other)) < 4:
        return one == other
    if len(one) == len(other):
        return sorted(one) == sorted(other) and sum(a != b for a, b in zip(one, other, strict=True)) == 2
    short, long = sorted((one, other), key=len)
    return any(long[:at] + long[at + 1 :] == short for at in range(len(long)))
