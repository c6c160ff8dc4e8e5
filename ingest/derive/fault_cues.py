"""Weighs how much a message's grammar finds fault, for corrections that use no telling phrase.

The patterns read `prose.sentences`: each sentence stands between `^` and `$`. A weight is roughly twice
what the cue adds to the log odds of a correction.
"""

import re
from typing import Literal, NamedTuple

from ingest.derive.moods import Moods

Part = Literal["whole", "statements", "questions", "opener"]
# worked: the agent has changed a file in the session. edited: it has since the previous prompt.
When = Literal["always", "worked", "edited", "interrupted"]


class Cue(NamedTuple):
    weight: int
    reads: Part
    pattern: re.Pattern[str]
    when: When


def _cue(weight: int, reads: Part, text: str, when: When = "always") -> Cue:
    """Each line of the text is an alternative."""
    alternatives = "|".join(line.strip() for line in text.strip().splitlines())
    # None starts inside a word or at a space, and ruling that out once is quicker than trying each.
    return Cue(weight, reads, re.compile(rf"(?! |\B\w)(?:{alternatives})"), when)


_NOT = r"(?:(?:does|do|did|is|are|was|were|has|have|ca|wo|could)(?:n't| not)|can ?not|will not|no longer)"
_OF_A_THING = r"(?<= )(?<!\bi )(?<!\bwe )(?<!\byou )(?<!which )(?<!and |but |why )(?<!, )(?<!\w that )"
_WORK = r"(?:changes?|fix|edits?|patch|commit|refactor\w*|update|version|solution|approach|code|plan|answer)"
_DEGREE = (
    r"(?:more|less|better|(?:bigg|small|larg|short|long|dark|light|fast|slow|clos|wid|narrow|tall|strong)er)"
)

OTHERS_WORDS = re.compile(
    r"\breview(?:er)?s? (?:comment|feedback|said|says|left)|\bpr comment|\banother (?:issue|bug)"
    r"|\b(?:someone|somebody|a user|users)(?: else)? (?:reported|said|says)|\bfrom (?:a|the) reviewer"
    r"|\bcode review\b"
)
# These read the message as typed, since `sentences` drops its first small words and what was pasted.
AGREES = re.compile(
    r"(?:\W*(?:yes|yep|yeah|sure|option \w+|\d(?=,|\W*$))"
    r"|.{0,60}\b(?:thanks|thank you|perfect|it works|that works|works now|looks good|looks great"
    r"|you(?:'re| are) right)"
    r"|(?:ok\W+)?(?:nice|great|good|cool|awesome))\b(?!.*\b(?:but|though|except|however)\b)",
    re.I | re.S,
)
OBJECTS = re.compile(r"\W*(?:(?:\w+\W+)?(?:but|however)|hm+|mh|uh+|eh+|um+|dude|bro|well)\b", re.I)
BUT = re.compile(r"\W*(?:but|pero|mas|aber)\b", re.I)
PICTURE = re.compile(r"\[image\b", re.I)
PASTED_ERROR = re.compile(
    r"(?:Error|error(?:\[\w+\]| TS\d+)?|ERROR|Exception|panic|fatal): |Traceback \(most|FAIL(?:ED)?\b|ERR[_!]"
    r"|_ERROR|[a-z]Error\b|command not found|[Ff]ailed (?:to|with|for)"
)

CUES = {
    "doubts a choice": _cue(
        5,
        "whole",
        r"""
        \^what happened to|\^where did .{1,40} (?:go|come from)|\^who (?:said|told you)|\^since when
        \^what(?:'s| is) the point|\^(?:is|are|was) .{1,50} (?:necessary|needed|intentional|redundant)\b
        \^(?:does|did|is|are|was|were|has|have|wo|would|should)n't (?:\S+ ){2}[^$]*\?
        \^(?:is|are|do|does|should) [^$]{1,40}\b(?:really|even) [^$]*\?
        \^why (?:an?|the|two) (?:\w+ ){0,2}\w+\?
        \b(?:is|was) (?:this|that|it) (?:expected|normal|intended|the (?:right|best))\b|\bare we sure\b
        \bdo we (?:still |even |really )?need (?:th\w+|it|both|all|…)|\bdid (?:we|you) (?:miss|forget)\b
        \bcan (?:we|you) not\b|\bnot sure (?:that's|this is|that is) (?:correct|right|true)
        """,
    ),
    "wants something back": _cue(
        6,
        "whole",
        r"""
        \b(?:used to work|worked (?:fine )?before|was (?:fine|better|working) before|other way a?round)\b
        \^(?:just |let's )?(?:restore|go back to|switch back|change \S+ back|rollback|undo)\b
        \^(?:just |let's )?(?:scrap|scratch that)\b|\b(?:you to|let's|can we|please) revert\b|\bwe broke\b
        \b(?:remove|delete|drop) [^$,]{1,50} again\b|\b(?:switch|move|set) (?:it|that|this|them) back\b
        \^\^(?:just )?(?:remove|drop|delete|get rid of|take out|lose) (?:that|those|this|these)\b
        """,
    ),
    "was misunderstood": _cue(
        4,
        "whole",
        r"""
        \^(?:i|we) (?:didn't|did not|never) (?:want|meant?|say|said|tell|told|agree)
        \^(?:what )?i (?:only |actually )?(?:wanted|expected|asked|was expecting)\b
        \^(?:what )?i (?:only |actually )?would have (?:thought|expected)\b
        \b(?:i'm|i am|was|wasn't) (?:just |only |not )?(?:asking|talking|referring)\b
        \bnot (?:convinced|happy|sold|seeing|comfortable|keen|interested)\b
        \^(?:read|look at) (?:it|that|\w+ \w+) again\b
        """,
    ),
    "blames the work": _cue(
        4,
        "whole",
        rf"""
        \b(?:after|since|with|because of) (?:your|that|this|the last) (?:last |latest )?{_WORK}[, ][^$]*{_NOT}
        \byou(?:'ve| have)? (?:accidentally|wrongly|mistakenly|never|only \w+ed|made (?:that|it|this) up)\b
        \byou (?:still need|still have|weren't|were not|aren't|lost|dropped|misspel\w+|hallucinat\w+|lied)\b
        \byou(?:'re| are) (?:confusing|mixing|assuming|ignoring|guessing|forgetting|over\w+ing|looking at)\b
        \byou (?:said|claimed|told me)\b[^$]* but\b|\bdoes nothing\b
        \^(?:same (?:thing|here)|no (?:luck|difference|effect|dice)|almost|nearly)(?:\$|,| again)
        \b(?:this|that|it|your \w+|{_WORK}) (?:just |now )?(?:breaks|duplicates|introduce[sd]|defeats)\b
        """,
    ),
    "tells the agent what it does": _cue(
        3, "statements", r"\byou(?:'re| are| were) \w+ing\b|\byou(?:'ve| have)? (?:\w+ed|made|wrote|put)\b"
    ),
    "tells it what it must do": _cue(
        3,
        "whole",
        r"(?:\^|, )(?:i think )?you(?:'ll| will)?(?: \w+)? (?:need|should|must|have to|can just)\b",
    ),
    "something does not do its job": _cue(
        2,
        "whole",
        rf"""
        {_OF_A_THING}{_NOT} (?!\w+ed\b)
        (?:'s|\bits) not |(?:\^|\b(?:is|and|but) )nothing\b|\bnever \w+s\b|\^i (?:can't|cannot|can not)\b
        \bshould(?:n't| not)\b|\bseems? (?:to not|not to)\b
        """,
    ),
    "one thing in place of another": _cue(
        5, "whole", r"(?:\^|[,;] )not (?!sure|yet|just|only|now|really|so |\w+ed\b)|\bbut not\b(?! now| only)"
    ),
    "another way": _cue(
        3, "whole", r"\binstead\b|\brather\b|\bwe already\b|\balready (?:exists?|does|have)\b"
    ),
    "asks for a defence": _cue(3, "whole", r"(?:\^|[,:] |\b(?:but|and) )(?:why|how come)\b"),
    "asks for agreement": _cue(3, "questions", r"\bno\?|\w+n't (?:it|we|they|you)\?|\?\?|\?!"),
    "has begun, or goes on": _cue(
        1,
        "statements",
        r"""
        (?<!should )(?<!can )(?<!will )(?<!also )\bstill\b(?! (?:good|fine|works?|need|want|think|\w+ing\$))
        \bkeeps \w+ing|\b(?:get\w*|fail\w*|broke\w*|but) again\b|\bsame results?\b
        \^now (?:its?|i get|i see|i can|i'm|the(?! question| next)|there|nothing|all|everything|we have)\b
        \b(?:is|are) now (?:\w+er than|too)\b|\b(?:and|but) now\b
        """,
    ),
    "falls short": _cue(
        2,
        "statements",
        r"""
        \^(?:it|they|th\w+(?: \w+){0,2}) (?:is |are )?(?:just|only) \w+(?:s|ing)\b
        \btoo \w+|\bto (?:much|many|big)\b
        \b(?:work\w*|good|fine|better|closer?|almost|now|fixed|loads|loading)\b[^$]{0,40}\b(?:but|though)\b
        \bthere(?:'s| is| seems to be) an? (?:\w+ )?(?:issue|problem|bug)|\b(?:small|only) (?:issue|problem)\b
        """,
    ),
    "points at something": _cue(1, "opener", r"^\^\^(?:the|there|its?|that|this|those|these|they)\b"),
    "expected otherwise": _cue(
        2,
        "whole",
        r"""
        \byou (?:already|seem to|can only|don't need|are supposed|always|stopped|just \w+ed)\b
        \^(?:i|we) (?:don't|do not) want\b|\bi thought\b|\b(?:i'd|i would) (?:rather|prefer)\b
        \b(?:not|\w+n't) (?:needed|necessary|consistent|used|clear|good|enough|optional)\b
        """,
    ),
    "tells what they see": _cue(
        2, "statements", r"\bi(?:'m| am)? (?:see|seeing|saw|get|got|having|notice\w*)\b|\bstill\b", "worked"
    ),
    "has tried the change": _cue(
        2,
        "statements",
        r"\b(?:when|if) i\b|\bi (?:tried|tested|ran|clicked|restarted|selected)\b|\b(?:though|tho)\b",
        "edited",
    ),
    "adjusts the change": _cue(
        2,
        "whole",
        rf"\b(?:make|be) (?:\w+ ){{0,4}}{_DEGREE}\b|\^\^(?:get rid of|take out) ",
        "edited",
    ),
    "stops it to set terms": _cue(2, "whole", r"\b(?:should|need|must|first)\b", "interrupted"),
}
# Straight after an interruption, this says what to do in place of the stopped work.
REDIRECTS = re.compile(r"\^\^(?:just |only |let's )?(?:use|keep|leave|call it)\b|\^\^(?:just|only) ")


def weight(said: Moods, *, worked: bool, edited: bool, interrupted: bool) -> int:
    holds = {"always": True, "worked": worked, "edited": edited, "interrupted": interrupted}
    cues = (cue for cue in CUES.values() if holds[cue.when])
    return sum(cue.weight for cue in cues if cue.pattern.search(getattr(said, cue.reads)))
