"""What the store keeps only the ends of, read again from the transcript while that exists."""

from ingest import records
from ingest.redact import mask
from ingest.rows import record_uid
from ingest.sources import reader_for
from ingest.sources.base import SourceError
from models.evidence import Call, SourceFile


def whole_output(call: Call) -> str | None:
    source = SourceFile.get_or_none(SourceFile.id == call.file_id)
    cursor = None
    while source:
        try:
            batch = reader_for(source.harness).read(source.path, cursor)
        except (OSError, SourceError):
            break
        for record in reversed(batch.records):
            finished = isinstance(record, records.Call) and record.output
            if finished and record_uid(source.harness, "call", record.key) == call.uid:
                return mask(finished)
        if not batch.more:
            break
        cursor = batch.cursor
    return None
