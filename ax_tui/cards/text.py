"""Words, search terms and token estimates, in any script."""

import re
import unicodedata
from collections.abc import Collection

_WORD = re.compile(r"[^\W_]+")
_STOP_WORDS = (
    "a about after again all also am an and any are as at be because been before being both but by can could "
    "did didn do does doesn doing don each else for from get go going got had has have he her here him his "
    "how i if in into is isn it its just let lets like ll make may me might more most much must my need "
    "needs no not now of off ok okay on once one only onto or other our out over please re really same she "
    "should so some still such sure than thanks that the their them then there these they thing things think "
    "this those to too under until up us use used using ve very via want was way we well were what when "
    "where whether which while who why will with without won would yes yet you your always never "
    "al como con de del el en es esta este la las lo los para pero por que se su un una "
    "au avec ce dans des du est et il je le les ne pas pour qui sur une "
    "auf bitte das dem den der die ein eine fur ich im ist mit nicht und von wie zu "
    "da dos em na nao os um uma для из как на не но по что это"
)
STOP_WORDS = frozenset(_STOP_WORDS.split())


def fold(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return unicodedata.normalize("NFC", "".join(c for c in letters if unicodedata.category(c)[0] != "M"))


def words(text: str) -> list[str]:
    """Folded. In a script without spaces, each letter is a word."""
    return [part for run in _WORD.findall(fold(text)) for part in _split(run)]


def terms(text: str) -> list[str]:
    """The distinct words that carry meaning. Without spaces, each pair of letters stands for a word."""
    found = []
    for run in _WORD.findall(fold(text)):
        parts = _split(run)
        for part, following in zip(parts, [*parts[1:], ""], strict=True):
            if len(part) > 1:
                found.append(part)
            # A pair of hiragana is grammar, as a stop word is.
            elif len(following) == 1 and not ("ぁ" <= part <= "ゟ" and "ぁ" <= following <= "ゟ"):
                found.append(f"{part} {following}")
    return [term for term in dict.fromkeys(found) if term not in STOP_WORDS]


def _split(run: str) -> list[str]:
    if max(run) < "\u0e00":  # below the first script without spaces, whose pattern is slow to compile
        return [run]
    from models.search import indexed

    return indexed(run).split()


def stem(term: str) -> str:
    """Without a common English ending, where four letters are left."""
    endings = (
        end for end in ("ing", "ed", "es", "s", "e") if term.endswith(end) and len(term) - len(end) >= 4
    )
    return term.removesuffix(next(endings, ""))


def related(one: str, other: str) -> bool:
    """Whether they look like forms of one word. Four shared letters do not tell "commit" from "command"."""
    if one[:4] != other[:4]:
        return False
    shorter, longer = sorted((stem(one), stem(other)), key=len)
    return longer.startswith(shorter[:6])


def width(text: str) -> int:
    """Its length, where an ideograph says as much as three letters."""
    return sum(3 if unicodedata.east_asian_width(c) == "W" and c.isalpha() else 1 for c in text)


def jaccard(one: Collection[str], other: Collection[str]) -> float:
    return len(set(one) & set(other)) / (len({*one, *other}) or 1)


def tokens(text: str) -> int:
    size = len(text.encode(errors="replace"))
    return int(len(text) / 1.8) + 1 if size - len(text) > 0.2 * len(text) else size // 4 + 1
