"""From counts to a suggested verdict. It reads nothing, so it can be simulated."""

from math import comb
from typing import NamedTuple

from models.improve import Verdict

# A proposal is made when its problem peaks, so some fall follows even if the fix does nothing.
TRIGGERING_HITS = 3
LEAST_OPPORTUNITIES = 3
# By checkpoint. Early looks must be stricter, or looking four times would add up to luck.
SIGNIFICANCE = {3: 0.005, 10: 0.01, 30: 0.05, 100: 0.01}
DECIDING = 30
# A shorter baseline is all peak, so from there the deciding fall must be twice as unlikely.
LONG_BASELINE = 50


class Counts(NamedTuple):
    """Of sessions."""

    hits: int = 0
    opportunities: int = 0
    others: int = 0  # the same work failed for another reason
    used: int | None = None  # the skill or subagent was invoked

    @property
    def rate(self) -> float | None:
        return self.hits / self.opportunities if self.opportunities else None

    @property
    def uptake(self) -> float | None:
        return self.used / self.opportunities if self.used is not None and self.opportunities else None


class Suggestion(NamedTuple):
    verdict: Verdict | None  # None: not enough evidence
    reason: str
    p_value: float | None = None


def chance_of_fall(hits: int, sessions: int, later_hits: int, later_sessions: int) -> float:
    """Fisher's exact test, one-sided: how often chance alone leaves so few of the hits in the later group."""
    total = hits + later_hits
    ways = sum(comb(later_sessions, few) * comb(sessions, total - few) for few in range(later_hits + 1))
    return ways / comb(sessions + later_sessions, total)


def suggest(
    before: Counts | None,
    after: Counts | None,
    checkpoint: int,
    *,
    removed: bool = False,
    triggering: int = TRIGGERING_HITS,
) -> Suggestion:
    """Both are None for a trigger that cannot be measured. `removed`: its marker has gone."""
    counts = compared(before, after)
    if removed:
        return Suggestion("ignored", f"{counts}Its marker has been removed.")
    if before is None or after is None:
        return Suggestion(None, "Its trigger cannot be measured, so the verdict is yours to give.")
    if after.opportunities < LEAST_OPPORTUNITIES:
        return Suggestion(None, f"{counts}Too few sessions have done the relevant work since.")
    verdict, reason, chance = _judge(before, after, checkpoint, triggering)
    return Suggestion(verdict, counts + reason, chance)


def compared(before: Counts | None, after: Counts | None) -> str:
    if before is None or after is None:
        return ""
    used = "" if after.used is None else f", used in {after.used}"
    return (
        f"{before.hits} of {before.opportunities} before, {after.hits} of {after.opportunities} after{used}. "
    )


def _judge(before: Counts, after: Counts, checkpoint: int, triggering: int) -> Suggestion:
    limit, uptake = SIGNIFICANCE[checkpoint], after.uptake
    rose, chance = _clear((after.hits, after.opportunities), (before.hits, before.opportunities), limit)
    if rose:
        return Suggestion("regressed", "It now happens clearly more often.", chance)
    broke, chance = _clear((after.others, after.opportunities), (before.others, before.opportunities), limit)
    if broke and (after.others + after.hits) / after.opportunities >= (before.rate or 0):
        other = (
            f"{before.others} of {before.opportunities} before, {after.others} of {after.opportunities} after"
        )
        return Suggestion(
            "regressed", f"The same work now fails clearly more often in other ways: {other}.", chance
        )
    taken = min(triggering, before.hits)
    usual = (before.hits - taken, before.opportunities - taken)
    if checkpoint == DECIDING and before.opportunities < LONG_BASELINE:
        limit /= 2
    fell, chance = _clear(usual, (after.hits, after.opportunities), limit)
    if uptake is not None and uptake < 0.1:
        if fell:
            return Suggestion("no_longer_needed", "The problem went away, though it was hardly used.", chance)
        return Suggestion("ignored", "It was hardly used.", chance)
    if fell and (uptake is None or uptake > 0.6):
        return Suggestion("adopted", "That is a clear fall.", chance)
    if checkpoint < DECIDING:
        return Suggestion(None, "It is too early to tell.", chance)
    if not after.hits and not fell:
        return Suggestion(
            None, "It has not recurred, but it was too rare before to be sure of a fall.", chance
        )
    if fell:
        return Suggestion(
            "partial", "That is a clear fall, though it was used only some of the time.", chance
        )
    if uptake is not None:
        return Suggestion("partial", "It is used, but there is no clear fall.", chance)
    return Suggestion("ignored", "There is no effect that chance would not explain.", chance)


def _clear(high: tuple[int, int], low: tuple[int, int], limit: float) -> tuple[bool, float]:
    """Whether the second rate is at most half of the first, and by more than chance; and that chance."""
    chance = chance_of_fall(*high, *low)
    return chance < limit and 2 * low[0] * high[1] <= high[0] * low[1], chance
