"""Weighs how much a message's grammar finds fault, for corrections that use no telling phrase.

The patterns read `prose.sentences`: each sentence stands between `^` and `$`.
"""

import re


def _pattern(text: str) -> re.Pattern[str]:
    """Each line is an alternative."""
    return re.compile("|".join(line.strip() for line in text.strip().splitlines()))


_NOT = r"(?:(?:does|do|did|is|are|was|were|has|have|ca|wo|could)(?:n't| not)|cannot|will not|no longer)"
_DEGREE = (
    r"(?:(?:a bit|a little|a lot|kind of|kinda|still|now|all|so|very|way|much|quite|pretty|\w+ly) ){0,2}"
)
_BAD = (
    r"(?:bad|worse|ugly|odd|off|weird|strange|awkward|clunky|messy|a mess|confusing|misleading|unclear|vague"
    r"|noisy|brittle|fragile|hacky|useless|pointless|silly|dumb|terrible|awful|horrible|excessive|false|stale"
    r"|outdated|out of date|inaccurate|inconsistent|incomplete|invalid|duplicated|unused|unreadable|unrelated"
    r"|irrelevant|backwards|reversed|inverted|swapped|misaligned|cut off|truncated|blank|empty|stuck|broken"
    r"|a workaround|a lot of|slower|deprecated|unchanged|hard to \w+|too \w+"
    r"|to (?:much|many|big|small|long)|poor|cheap|shaky|distorted|not (?:good|great|useful|helpful))"
)
_WORK = r"(?:changes?|fix|edits?|patch|commit|refactor\w*|update|version|solution|approach|code|plan|answer)"

# "Build the image" is an order, but "build fails" is not.
_AS_VERB = r"(?! (?:\w+ )?(?:is|are|was|fails|failed|does|did|broke|still|shows|says|looks)(?:n't)?\b)"

# What may be, or is wanted, says nothing about what is: "if it doesn't work", "so that it isn't slow".
_SUPPOSED = re.compile(
    r"\b(?:(?<!as )if|whether|unless|in case|until|make sure|making sure|ensure|so that|so (?:it|we|they)"
    r"|(?:check|verify|confirm|test|assert)s? (?:that|for)|(?:a|any|tests?|case) (?:\w+ )?(?:where|for when)"
    r"|cases (?:where|when)|you(?:'re| are) saying|anything|whatever)\b[^,;$\n]*"
    # Nor does the object of an order or of an open question: "log an error", "are there any unused files?"
    r"|(?<=\^)(?:add|create|implement|write|show|display|return|raise|throw|log|print|handle|look for|check"
    r"|find|list|review|document|test|bump|any|what (?:would|happens))"
    rf"{_AS_VERB} (?!reason|idea)(?![^,;$\n]*\b(?:you (?!do\b)|your|instead|back\b|rather))[^,;$\n]*"
    r"|(?<=\^)(?:are|is) there any\w* (?!reason)[^,;$\n]*"
)
# It opens with the next piece of work, so what follows describes that work.
NEW_WORK = re.compile(
    r"\^\^(?:(?:great|good|nice|perfect|thanks|cool|done|lgtm)\W+)*"
    r"(?:(?:can|could|would) you (?:please )?|let's )?"
    r"(?:next(?!\.)|new (?:task|feature|issue|bug)|another|separately|unrelated"
    r"|now (?:let's|we need|i want|please)"
    r"|(?:now |also )?(?:add|create|implement|build|write|review|commit|push|open|merge|continue|proceed"
    r"|go ahead|address|investigate|research|explain|summari[sz]e|draft|prepare|set up|release|deploy|find"
    rf"|list|audit){_AS_VERB})\b"
)
OTHERS_WORDS = re.compile(
    r"\breview(?:er)?s? (?:comment|feedback|said|says|left)|\bpr comment|\banother (?:issue|bug)"
    r"|\b(?:someone|somebody|a user|users)(?: else)? (?:reported|said|says)"
)
# These read the message as typed, since `sentences` drops its first small words and what was pasted.
AGREES = re.compile(
    r"(?:\W*(?:yes|yep|yeah|sure|option \w+|\d(?=,|\W*$))"
    r"|.{0,60}\b(?:thanks|thank you|perfect|it works|that works|works now|looks good|looks great)"
    r"|(?:ok\W+)?(?:nice|great|good|cool|awesome))\b(?!.*\b(?:but|though|except|however)\b)",
    re.I | re.S,
)
OBJECTS = re.compile(
    r"\W*(?:(?:hm+|ok|okay|yes|yeah|well|better|close|closer|almost|nearly)\W+)?(?:but|however)\b(?!.*\?)",
    re.I,
)
PASTED_ERROR = re.compile(
    r"(?:Error|error(?:\[\w+\]| TS\d+)?|ERROR|Exception|panic|fatal): |Traceback \(most|FAIL(?:ED)?\b|ERR[_!]"
    r"|_ERROR|command not found|[Ff]ailed (?:to|with|for)"
)

_CUES = (
    # A doubt about a choice, or a wish to have something back.
    (
        3,
        rf"""
        \^what happened to|\^where did .{{1,40}} (?:go|come from)|\^who (?:said|told you)|\^since when
        \^what(?:'s| is) the point|\^how come|\^(?:is|are|was) .{{1,50}} (?:necessary|needed|intentional)\?
        \^(?:does|did|is|are|was|were|has|have|wo|would|should)n't (?:\S+ ){{2}}[^$]*\?
        \b(?:after|since|with|because of) (?:your|that|this|the last) (?:last |latest )?{_WORK}[, ][^$]*{_NOT}
        \byou(?:'ve| have)? (?:accidentally|wrongly|mistakenly|never|only \w+ed|made (?:that|it|this) up)\b
        \byou (?:still need|still have|weren't|were not|aren't|lost|dropped|misspel\w+|hallucinat\w+|lied)\b
        \b(?:used to work|worked (?:fine )?before|was (?:fine|better|working) before|other way a?round)\b
        \^(?:just )?(?:restore|go back to|switch back|change \S+ back|scrap|scratch that)\b
        \^(?:i|we) (?:didn't|did not|never) (?:want|meant?|say|said|tell|told|agree)
        \^(?:what )?i (?:only )?(?:wanted|expected|asked|was expecting|would have (?:thought|expected))\b
        \^(?:is|are|do|does) [^$]{{1,40}}\breally\b[^$]*\?|\b(?:remove|delete|drop) [^$,]{{1,50}} again\b
        \^i(?:'m| am| was) (?:asking|talking|referring)\b|\bi(?:'m| am) not (?:convinced|happy|sold|seeing)\b
        \byou(?:'re| are) (?:confusing|mixing|assuming|ignoring|guessing|over\w+ing|looking at)\b
        \byou (?:said|claimed|told me)\b[^$]* but\b|\^(?:read|look at|check) (?:it|that|\w+ \w+) again\b
        \^(?:same (?:thing|here)|no (?:luck|difference|effect|dice)|almost|nearly)(?:\$|,)|\bdoes nothing\b
        \b(?:this|that|it|your \w+|{_WORK}) (?:just |now )?(?:breaks|duplicates|introduce[sd]|defeats)\b
        """,
    ),
    # Something does not do what it should.
    (
        2,
        rf"(?<!\bi)(?<!\bwe)(?<!\byou)(?<!which)(?<!and)(?<!but)(?<!,)(?<!\w that) {_NOT} |'s not "
        rf"|(?:\^|\b(?:is|and|but) )nothing\b|\bnever \w+s\b|\^i can't ",
    ),
    # A poor opinion.
    (2, rf"(?:'s|\b(?:is|are|was|looks?|feels?|seems?|sounds?|reads?|got)) (?:like )?{_DEGREE}{_BAD}\b"),
    # One thing in place of another.
    (3, r"(?:\^|[,;] )not (?!sure|yet|just|only|now|really|\w+ed\b)"),
    (2, r"(?<!\^)\brather than\b|\bnot \S+(?: \S+)? but\b|\bbut not\b|\bshould(?:n't| not)\b"),
    # A question that asks for a defence.
    (
        2,
        r"""
        (?:\^|, |: )why\b|\^do we (?:still )?need (?:th\w+|it|both|all|…)
        \b(?:can|could) we (?:not|just|simply|avoid|reuse)\b
        """,
    ),
    # A ban, or an order to take something away.
    (
        2,
        r"""
        (?:\^|, )(?:we|i) (?:don't|do not|never) (?:want|use|do|need|support|allow|think|see)\b
        \^(?:let's not|avoid|no more)\b|\bthere(?:'s| is| are) (?:no|already)\b|\bwe already\b
        \^\^(?:just )?(?:remove|drop|delete|get rid of|take out|lose) (?:that|those|this|these|all th)
        \bget rid of\b|\balready (?:exists?|does|did|have)\b|\bis already (?:in|there)\b
        """,
    ),
    # It goes on, or has begun, to go wrong.
    (2, r"(?<!should )(?<!can )(?<!we )(?<!will )\bstill\b(?![^$]*\?)|\bkeeps \w+ing|\bbut again\b"),
    (2, r"\^now (?:it|i get|i see|i can't|the(?! question| next)|there|nothing|\w+'re \w+ing)\b"),
    (
        2,
        r"""
        \b(?:is|are) now (?:\w+er than|too)\b
        \^(?:it|they|th\w+(?: \w+)?) (?:is |are )?(?:just|only) \w+(?:s|ing)\b
        """,
    ),
    # It says outright that there is a fault.
    (
        2,
        r"""
        \bthere(?:'s| is| seems to be) an? (?:\w+ )?(?:issue|problem|bug)
        \b(?:small|one|only) (?:issue|problem)\b
        """,
    ),
    (2, r"\bi(?:'m)? (?:get|got|getting) (?:an? |this )?(?:[45]\d\d|error|warning)"),
    (1, r"\b(?:(?:is|are) now|anymore|i only (?:get|see)|twice|slower|worse)\b|, but (?:it|the|now)\b"),
    # It points at what the agent has just done or said.
    (
        1,
        rf"\^\^(?:it|that|this|those|these|they)\b|\byour (?:\w+ )?{_WORK}\b|\byou (?:said|put|\w{{3,}}ed)\b",
    ),
    (1, r", no\?|\?\?|\?!|\bthough\b"),
)
_WEIGHED = [(weight, _pattern(text)) for weight, text in _CUES]


def asserted(said: str) -> str:
    """Without the clauses that only suppose something."""
    return _SUPPOSED.sub("\0", said)


def weight(said: str) -> int:
    return sum(weight for weight, pattern in _WEIGHED if pattern.search(said))
