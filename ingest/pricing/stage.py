"""Prices the stored requests again after the catalogue or the config file's prices changed."""

import time
from typing import TYPE_CHECKING

from ingest.context import Context
from ingest.pricing.edition import edition
from models.evidence import Mark, Request, Session
from models.prices import refreshed_catalogue
from models.store import among, evidence

if TYPE_CHECKING:
    from ingest.pricing.pricer import Pricer

MARK = "prices"
SESSIONS_AT_ONCE = 200
_UPDATE = "UPDATE request SET usd = ?, saved_usd = ?, unpriced_reason = ? WHERE uid = ?"


def run(context: Context) -> int:
    settings = context.settings
    # The zone is part of it since a price in the config file starts on a local day.
    given = [
        (settings.config[name], time.timezone) for name in ("prices", "aliases") if name in settings.config
    ]
    basis = f"{edition(settings)} {given}"
    if Mark.select(Mark.version).where(Mark.name == MARK).scalar() == basis:
        return 0
    from ingest.pricing.pricer import Pricer

    pricer = Pricer(settings)
    _ = pricer.overrides  # a mistake in the config file is named before anything changes
    if (file := refreshed_catalogue(settings)).exists() and not pricer.catalogue.refreshed:
        context.warn(f"{file} cannot be read, so the bundled prices are used. Run `ax pricing --refresh`.")
    # Stopped halfway, the store holds prices of neither basis.
    Mark.delete().where(Mark.name == MARK).execute()
    sessions = list(Session.select(Session.id).where(Session.requests > 0).scalars())
    changed = 0
    for start in range(0, len(sessions), SESSIONS_AT_ONCE):
        context.progress(start, len(sessions))
        with evidence.atomic("IMMEDIATE"):
            changed += _reprice(pricer, sessions[start : start + SESSIONS_AT_ONCE])
    Mark.insert(name=MARK, version=basis, revision=0).execute()
    return changed


def _reprice(pricer: "Pricer", sessions: list[int]) -> int:
    from ingest.rollup import roll_up
    from ingest.rows import RequestRow

    columns = [Request._meta.fields[name] for name in RequestRow.__struct_fields__]
    changed = []
    for values in evidence.execute(
        Request.select(*columns).where(among(Request.session_id, sessions))
    ).fetchall():
        row = RequestRow(*values)
        before = row.usd, row.saved_usd, row.unpriced_reason
        pricer.price(row)
        if (row.usd, row.saved_usd, row.unpriced_reason) != before:
            changed.append(row)
    if changed:
        evidence.cursor().executemany(
            _UPDATE, [(r.usd, r.saved_usd, r.unpriced_reason, r.uid) for r in changed]
        )
        roll_up(row.session_id for row in changed)
    return len(changed)
