"""Sorts a message's sentences into statements, questions and orders.

"The tests don't pass" finds fault, and "skip the tests that don't pass" does not: the same words count for
more in a statement. The patterns read `prose.sentences`: each sentence stands between `^` and `$`.
"""

import re
from typing import NamedTuple

# "Build the image" is an order, but "build fails" is not.
_AS_VERB = (
    r"(?! (?:(?!what|which|th(?:at|is)|it\b|if\b|why|how|who)\w+ )?"
    r"(?:is|are|was|fails|failed|does|did|broke|still|shows|says|looks|not|should)(?:n't)?\b)"
)
_VERBS = """add address adjust align allow analyse analyze apply ask audit build bump call cancel change check
clean close commit compare continue convert copy create debug delete deploy describe document draft drop
ensure evaluate explain explore extract figure find finish fix generate get give go handle help identify
implement improve include increase install investigate keep kill list load look make merge monitor move open
plan prepare proceed provide pull push put read rebase reduce refactor release remove rename replace rerun
research reset restart review rewrite run search see send set show skip split start summarise summarize switch
take tell test try update upgrade use verify walk write"""
_ORDER = re.compile(
    r"\^+(?:(?:now|then|first|next|just|maybe|great|good|nice|perfect|sure|yep)\W+)*"
    r"(?:let's|let me|(?:can|could|would|shall) (?:you|we|i)\b(?! not| just)|do (?:an?|it|th\w+|all|\d)\b"
    rf"|(?:{'|'.join(_VERBS.split())})\b(?!,){_AS_VERB})"
)
_QUESTION = re.compile(
    r"\^+(?:what|which|who|where|how|why|is|are|do|does|did|have|has|should(?! be)|would(?! be)|will|any)\b"
    r"(?!'t| not)|.*\?\$$"
)
_WISH = re.compile(
    r"\^+(?:now |i think |i guess )*"
    r"(?:(?:i|we)(?: \w+ly| also| just)? (?:want|need|should|could|can|will|would)\b(?!'t| not)"
    r"|i'd|i'll|we'll|(?:it )?would be|if\b|maybe)"
)
# What may be, or is wanted, says nothing about what is: "if it doesn't work", "so that it isn't slow".
_SUPPOSED = re.compile(
    r"\b(?:(?<!as )if|whether|unless|in case|until|make sure|making sure|ensure|so that|so (?:it|we|they)"
    r"|(?:check|verify|confirm|test|assert)s? (?:that|for)|(?:a|any|tests?|case) (?:\w+ )?(?:where|for when)"
    r"|cases (?:where|when)|you(?:'re| are) saying|anything|whatever)\b[^,;$\n]*"
    # Nor does the object of an order or of an open question: "log an error", "are there any unused files?"
    r"|(?<=\^)(?:add|create|implement|write|show|display|return|raise|throw|log|print|handle|look for|check"
    r"|find|list|review|document|test|bump|debug|investigate|explain|any|what (?:would|happens))"
    rf"{_AS_VERB} (?!reason|idea)(?![^,;$\n]*\b(?:you (?!do\b)|your|instead|back\b|rather))[^,;$\n]*"
    r"|(?<=\^)(?:are|is) there any\w* (?!reason)[^,;$\n]*"
)
# It opens with the next piece of work, so what follows describes that work.
_NEW_WORK = re.compile(
    r"\^\^(?:(?:great|good|nice|perfect|thanks|cool|done|lgtm)\W+)*"
    r"(?:(?:can|could|would) you (?:please )?|let's )?"
    r"(?:next(?!\.)|new (?:task|feature|issue|bug)|another|separately|unrelated"
    r"|now (?:let's|we need|i want|please)"
    r"|(?:now |also )?(?:add|create|implement|build|write|review|commit|push|open|merge|continue|proceed"
    r"|go ahead|address|investigate|research|explain|summari[sz]e|draft|prepare|set up|release|deploy|find"
    rf"|list|audit){_AS_VERB})\b"
)


class Moods(NamedTuple):
    """Each text holds sentences, one to a line, without the clauses that only suppose something."""

    whole: str
    statements: str
    questions: str
    opener: str  # the first sentence, if it is a statement
    orders: bool  # the first sentence is an order
    moves_on: bool  # it is an order for new work


def moods(said: str) -> Moods:
    whole = _SUPPOSED.sub("\0", said)
    statements, questions = [], []
    for sentence, asserted in zip(said.split("\n"), whole.split("\n"), strict=True):
        if _ORDER.match(sentence):
            continue
        if _QUESTION.match(sentence):
            questions.append(asserted)
        elif not _WISH.match(sentence):
            statements.append(asserted)
    opener = statements[0] if statements and statements[0].startswith("^^") else ""
    orders, moves_on = (pattern.match(said) is not None for pattern in (_ORDER, _NEW_WORK))
    return Moods(whole, "\n".join(statements), "\n".join(questions), opener, orders, moves_on)
