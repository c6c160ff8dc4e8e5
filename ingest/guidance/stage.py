"""The stage `harness`: stores guidance sources, their revisions, and each repository's stack."""

import os

from ingest.context import Context, revision
from ingest.git import layout
from ingest.guidance import sources, stacks
from ingest.guidance.sources import Source
from models import clock
from models.evidence import Mark, Session
from models.git import Checkout, Repository
from models.guidance import GuidanceRevision, GuidanceSource, Stack
from models.store import among, evidence, insert_rows

MANIFESTS = "harness manifests"  # the mark whose version is a stamp of them all


def run(context: Context) -> int:
    roots: dict[int, str] = dict(
        Repository.select(Repository.id, Repository.root).order_by(Repository.id).tuples()
    )
    return _read_guidance(context, roots) + _read_stacks(context, roots)


def _read_guidance(context: Context, roots: dict[int, str]) -> int:
    settings, here = context.settings, context.options.here
    # A commit changes a file's standing and leaves the file alone, so git's stamp is part of a source's.
    found: list[tuple[Source, int | None, str | None]] = []
    for source in sources.global_sources(settings):
        place = layout.nearest(source.path)
        found.append((source, None, layout.moves(place) if place else None))
    moves = dict(Checkout.select(Checkout.path, Checkout.stamp).tuples())
    for id, root in roots.items():
        found += [(source, id, moves.get(root)) for source in sources.repository_sources(root, settings)]
    present = GuidanceSource.select(GuidanceSource.path, GuidanceSource.stamp)
    stamps = dict(present.where(GuidanceSource.removed_at.is_null()).tuples())
    written = 0
    for source, repository, moved in found:
        stamp = layout.fingerprint((source, repository, moved))
        stale = stamps.pop(source.path, None) != stamp or context.options.reset
        if stale and (repository is None or not here or roots[repository] in here):
            _store(source, repository, stamp)
            written += 1
    if stamps:
        GuidanceSource.update(removed_at=clock.now()).where(among(GuidanceSource.path, stamps)).execute()
    return written + len(stamps)


def _store(source: Source, repository: int | None, stamp: str) -> None:
    content = sources.content(source)._asdict()
    with evidence.atomic("IMMEDIATE"):
        GuidanceSource.replace(
            path=source.path,
            scope=source.scope,
            provider=source.provider,
            strength=content.pop("strength"),
            repository_id=repository,
            hash=content["hash"],
            stamp=stamp,
        ).execute()
        GuidanceRevision.insert(path=source.path, **content).on_conflict(
            conflict_target=[GuidanceRevision.path, GuidanceRevision.hash],
            update={"commit_sha": content["commit_sha"]},
            where=GuidanceRevision.commit_sha.is_null(),
        ).execute()


def _read_stacks(context: Context, roots: dict[int, str]) -> int:
    paths = (os.path.join(root, name) for root in roots.values() for name in stacks.manifests(root))
    stamp = layout.fingerprint((roots, layout.stamp(paths)))
    same = stamp == Mark.select(Mark.version).where(Mark.name == MANIFESTS).scalar()
    if same and (context.seen or not roots):
        if context.seen == revision():
            return 0
        changed = Session.select(Session.repository_id).where(Session.revision > context.seen)
        due = roots.keys() & set(changed.distinct().scalars())
    else:
        due = set(roots)
    rows: list[tuple[int, str, str, str | None, int | None]] = []
    for id in due:
        rows += [(id, name, "declared", file, None) for name, file in stacks.declared(roots[id]).items()]
        seen = stacks.observed(Session.repository_id == id)
        rows += [(id, name, "observed", None, calls) for name, calls in seen.items()]
    with evidence.atomic("IMMEDIATE"):
        Stack.delete().where(among(Stack.repository_id, due) | ~among(Stack.repository_id, roots)).execute()
        insert_rows(Stack, ("repository_id", "name", "basis", "manifest", "calls"), rows)
        Mark.replace(name=MANIFESTS, version=stamp, revision=0).execute()
    return len(rows)
