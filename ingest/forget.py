"""Removes a session for good."""

from ingest.facts import facts_by_file
from ingest.writer import Writer
from models.evidence import Forgotten, SessionSource
from models.store import among, evidence


def forget(ids: list[int]) -> None:
    """The caller holds the ingest lock. History that a fork copied stays, as the fork's."""
    with evidence.atomic("IMMEDIATE"):
        writer = Writer(price=lambda row: None)
        for id in ids:
            for file_id in facts_by_file(id):
                writer.drop(id, file_id)
            Forgotten.replace(id=id).execute()
        SessionSource.delete().where(among(SessionSource.session_id, ids)).execute()
        writer.finish()
        # Until its segments are merged, the index still holds the words.
        evidence.execute_sql("INSERT INTO turn_index (turn_index) VALUES ('optimize')")
    evidence.pragma("wal_checkpoint(TRUNCATE)")
