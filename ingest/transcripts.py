"""The transcript stages: every harness in one pass, newest sources first."""

import json
import os
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import PurePath
from typing import Any

from ingest.context import Context
from ingest.discover import Pending, pending, stage_of
from ingest.pricing.pricer import Pricer
from ingest.reading import Job, Piece, read_pieces, unpack
from ingest.report import Report
from ingest.rows import SessionRows
from ingest.sources import reader_for
from ingest.writer import Writer
from models import clock
from models.store import evidence

# The first task is small, so that rows show at once.
FIRST_TASK_BYTES = 1 << 20
TASK_BYTES = 24 << 20
LAST_TASK_BYTES = 3 << 20
TASK_FILES = 1000
WORTH_A_POOL = 48 << 20
BYTES_PER_FILE = 20_000  # opening a file and keeping its cursor take as long as reading this much

# Every commit rewrites much of each index. So after the start of a backlog, in which each task has
# a commit of its own, a transaction lasts as long as the time since then.
BRISK_SECONDS = 0.5
LONGEST_TRANSACTION = 2  # seconds; quitting waits for it

FIRST_RETRY = 5 * clock.SECOND
LAST_RETRY = 10 * clock.MINUTE


def read_transcripts(context: Context, sources: list[Pending], report: Report) -> None:
    run = _Run(context, sources, report)
    tasks = deque(run.tasks())
    context.progress(0, run.total)
    work = run.total + BYTES_PER_FILE * len(sources)
    results = context.pool.map(read_pieces, tasks, worth_it=work > WORTH_A_POOL)
    began = time.monotonic()
    for first in results:
        now = time.monotonic()
        due = now + min(LONGEST_TRANSACTION, now - began - BRISK_SECONDS)
        # Records are committed together with their sources' watermarks.
        with evidence.atomic("IMMEDIATE"):
            writer, start = Writer(run.pricer.price), run.done
            for jobs, pieces in chain([first], results):
                tasks.extendleft(run.write(writer, jobs, map(unpack, pieces)))
                # The pool has nothing to do during the last commit, so they shrink towards the end.
                if time.monotonic() >= due or 2 * TASK_BYTES < run.total - run.done < run.done - start:
                    break
            run.changed |= writer.finish()
        context.progress(min(run.done, run.total), run.total)
    run.finish()
    # A record that two sources hold is stored once, and went with the one that was rewritten.
    if run.twins:
        options = replace(context.options, paths=frozenset(run.twins), reset=True, since=None, stages=None)
        changed = report.sessions
        read_transcripts(context, pending(context.settings, options), report)
        report.sessions = changed


class _Run:
    def __init__(self, context: Context, sources: list[Pending], report: Report) -> None:
        self.context, self.report = context, report
        self.sources = {}
        for source in sources:
            if _is_text(source.found.path):
                self.sources[source.found.path] = source
            else:
                report.skip(repr(source.found.path), "its name is not valid UTF-8")
        self.total = sum(source.unread for source in self.sources.values())
        self.done = 0
        self.changed: set[int] = set()
        self.twins: set[str] = set()
        self.types: dict[str, bool] = {}  # of unknown records: whether an earlier run met each
        self.pricer = Pricer(context.settings)
        # Sources that `here` read only in part, whose watermark must stay where it was.
        self.partial: set[str] = set()

    def tasks(self) -> Iterator[list[Job]]:
        """They shrink towards the end, so that the pool's processes and the writer finish together."""
        jobs: list[Job] = []
        size, limit, left = 0, FIRST_TASK_BYTES, self.total
        for path, source in self.sources.items():
            cursor = None if source.afresh else _stored(path)["cursor"]
            jobs.append(Job(source.place.harness, path, cursor))
            size += source.unread
            if size >= limit or len(jobs) >= TASK_FILES:
                yield jobs
                left -= size
                jobs, size, limit = [], 0, min(TASK_BYTES, max(LAST_TASK_BYTES, left // 4))
        if jobs:
            yield jobs

    def write(self, writer: Writer, jobs: list[Job], pieces: Iterable[Piece]) -> list[list[Job]]:
        """Returns the tasks that go on with unfinished sources."""
        following = []
        for job, piece in zip(jobs, pieces, strict=True):
            if not piece.gone:
                self._write(writer, job, piece)
                self._count(job, piece)
                if piece.batch.more:
                    following.append([job._replace(cursor=piece.batch.cursor)])
        return following

    def finish(self) -> None:
        self.report.sessions = len(self.changed)
        if types := ", ".join(sorted(name for name, met in self.types.items() if not met)[:5]):
            self.context.warn(
                f"Skipped records of a type that ax does not know: {types}. `ax doctor` counts them."
            )

    def _write(self, writer: Writer, job: Job, piece: Piece) -> None:
        sessions = piece.sessions
        if self.context.options.here:
            sessions = [session for session in sessions if self._is_here(session)]
            if len(sessions) < len(piece.sessions):
                self.partial.add(job.path)
                if not sessions:
                    return
        # Said once, since a newer harness may write such records all day.
        for kind in piece.batch.unknown:
            if (name := f"{job.harness} {kind}") not in self.types:
                self.types[name] = _met(job.harness, kind)
        file_id = self._save_source(job, piece)
        if piece.batch.rewritten and job.path not in self.partial:
            self.twins |= writer.twins(file_id)
            writer.drop_file(file_id, keep=[session.id for session in sessions])
        for session in sessions:
            writer.add(file_id, session)

    def _is_here(self, session: SessionRows) -> bool:
        if not session.facts.cwd:
            return not any(session.rows.values())  # a sidecar, which shows only with its session
        folders = {PurePath(session.facts.cwd), PurePath(os.path.realpath(session.facts.cwd))}
        return any(folder.is_relative_to(root) for folder in folders for root in self.context.options.here)

    def _save_source(self, job: Job, piece: Piece) -> int:
        source, batch, row = self.sources[job.path], piece.batch, _stored(job.path)
        row |= {"harness": job.harness, "path": job.path, "home": str(source.place.home)}
        if job.path not in self.partial:
            row |= {"size": -1 if batch.more else source.found.size, "mtime_ns": source.found.mtime_ns}
            row |= {"version": reader_for(job.harness).version, "error": piece.error}
            if piece.error:
                wait = min(FIRST_RETRY << min(row["failures"], 20), LAST_RETRY)
                row |= {"failures": row["failures"] + 1, "retry_at": clock.now() + wait, "cursor": job.cursor}
            else:
                if job.cursor is None or batch.rewritten:
                    row |= _UNREAD_COUNTS
                row |= {"failures": 0, "retry_at": None, "cursor": batch.cursor}
                if batch.bad_lines or batch.problems or batch.unknown:
                    row["bad_lines"] += batch.bad_lines
                    row["problems"] = json.dumps([*json.loads(row["problems"]), *batch.problems][:3])
                    row["unknown"] = json.dumps(Counter(json.loads(row["unknown"])) + Counter(batch.unknown))
        sql = f"INSERT OR REPLACE INTO source_file ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        file_id: int = evidence.cursor().execute(sql, list(row.values())).connection.last_insert_rowid()
        return file_id

    def _count(self, job: Job, piece: Piece) -> None:
        batch, report = piece.batch, self.report
        stage = report.stage(stage_of(job.harness, job.path))
        stage.seconds += piece.seconds
        self.done += batch.bytes_read
        report.bytes += batch.bytes_read
        for kind, count in batch.unknown.items():
            report.unknown[f"{job.harness} {kind}"] += count
        if piece.error:
            report.skip(job.path, piece.error)
        elif not batch.more and job.path not in self.partial:
            stage.count += 1
            report.files += 1
        if batch.bad_lines:
            report.bad(job.path, batch.bad_lines, batch.problems)


_UNREAD_COUNTS: dict[str, Any] = {"bad_lines": 0, "problems": "[]", "unknown": "{}"}
_UNREAD = {
    "id": None,
    "size": -1,
    "mtime_ns": 0,
    "version": 0,
    "failures": 0,
    "cursor": None,
    **_UNREAD_COUNTS,
}


def _stored(path: str) -> dict[str, Any]:
    sql = f"SELECT {', '.join(_UNREAD)} FROM source_file WHERE path = ?"
    found = evidence.cursor().execute(sql, (path,)).fetchall()
    return dict(zip(_UNREAD, found[0], strict=True)) if found else dict(_UNREAD)


def _met(harness: str, kind: str) -> bool:
    sql = "SELECT 1 FROM source_file WHERE harness = ? AND instr(unknown, ?) LIMIT 1"
    return bool(evidence.cursor().execute(sql, (harness, json.dumps(kind))).fetchall())


def _is_text(path: str) -> bool:
    return path.isascii() or not any("\ud800" <= letter <= "\udfff" for letter in path)
