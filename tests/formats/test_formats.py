"""Every store that a release has written opens whole, with its transcripts long gone."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest
import zstandard

from ax_tui.settings import load_settings
from models.evidence import SourceFile
from models.store import open_stores
from tests.formats.record import NOW, answers, row_counts


@pytest.mark.parametrize("name", ["first", "second", "third"])
def test_an_old_store_opens_whole(home, ax, monkeypatch, name):
    with ZipFile(Path(__file__).with_name(f"{name}.zip")) as archive:
        archive.extractall(home)
    expected = json.loads((home / "expected.json").read_text())
    monkeypatch.setenv("AX_NOW", NOW)
    settings = load_settings()
    open_stores(settings.data_dir)
    counts = row_counts(settings.data_dir)
    assert {table: counts.get(table) for table in expected["rows"]} == expected["rows"]
    # A transcript that did go on must not meet a cursor that this version cannot read.
    assert all(map(zstandard.decompress, filter(None, SourceFile.select(SourceFile.cursor).scalars())))

    def check(views):
        now = json.loads(json.dumps(answers(settings)).replace(str(home), expected["home"]))
        for view in views:
            then = expected["answers"][view]
            assert then, view
            assert [
                {key: row[key] for key in old} for row, old in zip(now[view], then, strict=True)
            ] == then, view

    check(expected["answers"])
    assert ax("ingest", "--reset").status == 0
    check(["history audit", "retro list"])
    kept = row_counts(settings.data_dir)
    for table in ("session", "turn", "call", "request", "event", "git_commit", "produced"):
        assert kept[f"evidence.{table}"] == expected["rows"][f"evidence.{table}"], table
