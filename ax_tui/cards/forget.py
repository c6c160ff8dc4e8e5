"""Takes forgotten sessions out of the card log."""

from ax_tui.cards import index, store
from models.evidence import Session
from models.settings import Settings
from models.store import among


def forget_in_cards(settings: Settings, ids: list[int]) -> None:
    """Call it while the sessions are still stored. The feedback that they gave to a card stays."""
    if not (settings.data_dir / store.NAME).exists():
        return
    named = list(Session.select(Session.native_id).where(among(Session.id, ids)).tuples())
    with index.opened(settings, synced=False) as db:
        db.execute("PRAGMA secure_delete = on")
        with store.writing(db):
            db.executemany("DELETE FROM session WHERE id = ?", named)
            for table in ("sent", "injection", "claim"):
                db.executemany(f"DELETE FROM {table} WHERE session = ?", named)
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
