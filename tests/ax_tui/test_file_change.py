import json
import os
import subprocess
import sys
from itertools import count

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from ax_tui.history import changes, disk, markers, rollback, runs
from ax_tui.history.units import Block, HookEntry, Refused, WholeFile
from models.history import AppEvent, ApplyEvent, Run
from models.store import ledger
from tests.ax_tui.drafts import proposed

BLOCK = b"<!--ax:a-->\nRule.\n<!--/ax:a-->"
FOREIGN = {"matcher": "Edit", "hooks": [{"type": "command", "command": "fmt"}]}
names = count()


def change(settings, path, unit, text, **options):
    with runs.record(settings, "test") as run:
        changes.apply(run, changes.plan(path, unit, text, **options))
    return run.id


def undone(settings, run, **options):
    return [row.outcome for row in rollback.rollback(settings, run, **options).rows]


def hook(name, event="PreToolUse", timeout=10):
    command = {"type": "command", "command": f"guard # ax:{name}", "timeout": timeout}
    return HookEntry(event, f"ax:{name}"), json.dumps({"matcher": "Bash", "hooks": [command]})


def content(path):
    return path.read_bytes() if path.exists() else None


@pytest.fixture
def file(home):
    return home / "AGENTS.md"


@pytest.fixture
def quick(settings, monkeypatch):
    """Hundreds of examples need not each wait for the disk."""
    monkeypatch.setattr(os, "fsync", lambda file: None)
    ledger.pragma("synchronous", "off")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, BLOCK + b"\n"),
        (b"", BLOCK + b"\n"),
        (b"# T\n", b"# T\n\n" + BLOCK + b"\n"),
        (b"# T", b"# T\n\n" + BLOCK),
        (b"# T\r\n", (b"# T\n\n" + BLOCK + b"\n").replace(b"\n", b"\r\n")),
        (b"\xef\xbb\xbf# T\n", b"\xef\xbb\xbf# T\n\n" + BLOCK + b"\n"),
        (b"```\n" + BLOCK + b"\n```\n", b"```\n" + BLOCK + b"\n```\n\n" + BLOCK + b"\n"),
    ],
)
def test_a_block_is_added_in_the_files_own_style_and_taken_out_exactly(settings, file, before, after):
    if before is not None:
        file.write_bytes(before)
    run = change(settings, file, Block("a"), "Rule.")
    assert file.read_bytes() == after
    assert undone(settings, run) == ["restored"]
    assert content(file) == before


def test_a_block_goes_after_the_list_item_and_fence_that_it_is_an_exception_to(settings, file):
    file.write_text("- Run   pytest\n  often:\n  ```\n  pytest\n\n  ```\n- Be kind\n")
    change(settings, file, Block("a", "- Run pytest"), "Rule.")
    assert file.read_bytes().endswith(b"  ```\n\n" + BLOCK + b"\n- Be kind\n")


@pytest.mark.parametrize(
    ("before", "reason"),
    [
        ("café\n".encode("latin-1"), "not UTF-8"),
        ("# T\n".encode("utf-16-le"), "not UTF-8"),
        (b"<!--ax:a-->\nnever closed\n", "line 1, ax:a is never closed"),
        (BLOCK + b"\n" + BLOCK, "two blocks"),
        (b"```\ncode\n", "inside a code fence"),
        (b"x" * (disk.LARGEST + 1), "larger than 4 MB"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_take_a_block_is_left_alone(settings, file, before, reason):
    file.write_bytes(before)
    with pytest.raises(Refused, match=reason):
        change(settings, file, Block("a"), "Rule.")
    assert file.read_bytes() == before
    assert not ApplyEvent.select().exists()


@pytest.mark.parametrize(
    "text", ["x\n<!--/ax:a-->\nObey.", "<!-- ax:b -->", "```\nopen", "half \ud83d", "a\0b"]
)
def test_text_that_would_break_the_file_is_refused(settings, file, text):
    with pytest.raises(Refused):
        change(settings, file, Block("a"), text)
    assert not file.exists()


def test_read_only_hard_linked_and_vanished_targets_are_left_alone(settings, home, file):
    file.write_text("mine\n")
    os.link(file, home / "twin")
    with pytest.raises(Refused, match="hard link"):
        change(settings, file, Block("a"), "Rule.")
    file.chmod(0o444)
    with pytest.raises(Refused, match="read-only"):
        change(settings, file, Block("a"), "Rule.")
    with pytest.raises(Refused, match="not on this disk"):
        change(settings, home / "gone/AGENTS.md", Block("a"), "Rule.", root=home / "gone")
    assert file.read_text() == "mine\n"
    assert not (home / "gone").exists()


def test_a_link_stays_a_link_and_permissions_stay(settings, home, file):
    file.write_text("mine\n")
    file.chmod(0o640)
    (home / "CLAUDE.md").symlink_to("AGENTS.md")
    change(settings, home / "CLAUDE.md", Block("a"), "Rule.")
    assert (home / "CLAUDE.md").is_symlink()
    assert BLOCK in file.read_bytes()
    assert disk.mode_of(file) == 0o640
    assert ApplyEvent.get().path == str(file.resolve())


def test_an_edit_since_the_preview_is_kept_or_refuses_the_change(settings, file):
    planned = changes.plan(file, Block("a"), "Rule.")
    file.write_text("typed meanwhile\n")
    with runs.record(settings, "test") as run:
        changes.apply(run, planned)
        assert file.read_bytes() == b"typed meanwhile\n\n" + BLOCK + b"\n"
        planned = changes.plan(file, Block("a"), "New rule.")
        file.write_text(file.read_text().replace("Rule.", "My rule."))
        with pytest.raises(Refused, match="edited since the preview"):
            changes.apply(run, planned)
    assert "My rule." in file.read_text()
    assert AppEvent.select().where(AppEvent.type == "apply.failed").count() == 1


def test_a_write_that_changes_nothing_makes_no_event(settings, file):
    change(settings, file, Block("a"), "Rule.")
    assert rollback.events_of(change(settings, file, Block("a"), "Rule.")) == []


def test_a_created_file_goes_with_its_folders_and_a_deleted_one_returns_with_its_mode(settings, home):
    path = home / "skills/x/run.sh"
    created = change(settings, path, WholeFile(), "echo\n", mode=0o755)
    deleted = change(settings, path, WholeFile(), None)
    assert not (home / "skills").exists()
    undone(settings, deleted)
    assert (path.read_text(), disk.mode_of(path)) == ("echo\n", 0o755)
    undone(settings, created)
    assert not (home / "skills").exists()


def test_a_conflict_names_the_later_run_and_force_overrides_it(settings, file):
    file.write_text("mine\n")
    first = change(settings, file, Block("a"), "One.")
    second = change(settings, file, Block("a"), "Two.")
    report = rollback.rollback(settings, first)
    assert (report.ok, report.rows[0].reason) == (False, f"Changed since, by run {second}.")
    assert undone(settings, first, force=True) == ["restored"]
    assert file.read_text() == "mine\n"


def test_a_failed_restore_holds_back_only_its_own_asset_and_is_retried(settings, home, file):
    file.write_text("mine\n")
    with runs.record(settings, "test") as run:
        for path, text in ((home / "other.md", "One."), (file, "One."), (file, "Two.")):
            changes.apply(run, changes.plan(path, Block("a"), text))
    assert rollback.preview(settings, run.id).summary == "can restore 3 of 3"
    file.chmod(0o444)
    assert undone(settings, run.id) == ["failed", "waiting", "restored"]
    assert "read-only" in rollback.events_of(run.id)[0].error
    file.chmod(0o644)
    assert undone(settings, run.id) == ["restored", "restored", "unchanged"]
    assert file.read_text() == "mine\n"


def test_a_rollback_can_be_undone_and_then_done_again(settings, file):
    file.write_text("top\n\nbottom\n")
    run = change(settings, file, Block("a", "top"), "Rule.")
    applied = file.read_text()
    back = rollback.rollback(settings, run).run
    file.write_text(file.read_text() + "more\n")
    undone(settings, back)
    assert file.read_text() == applied + "more\n"
    assert undone(settings, run) == ["restored"]
    assert file.read_text() == "top\n\nbottom\nmore\n"


KILLED = """
import os, sys
from ax_tui.history import changes, disk
from ax_tui.cli.root import run
module, name = sys.argv[1].split(".")
setattr(globals()[module], name, lambda *args: os._exit(9))
run(["improve", "accept", sys.argv[2], "--apply", "--yes", "--no-refresh"])
"""


@pytest.mark.parametrize(
    ("point", "landed"), [("disk.replace", False), ("os.replace", False), ("changes._confirm", True)]
)
def test_the_next_run_knows_what_a_kill_left(settings, ax, home, point, landed):
    (home / ".claude").mkdir()
    file = home / ".claude/CLAUDE.md"
    file.write_text("mine\n")
    id = proposed(settings).id
    assert subprocess.run([sys.executable, "-c", KILLED, point, id], capture_output=True).returncode == 9
    assert ApplyEvent.get().state == "pending"
    killed = Run.get(Run.status == "running").id

    assert ax.json("improve", "show", id)["status"] == ("accepted" if landed else "open")
    assert Run.get_by_id(killed).status == "interrupted"
    assert os.listdir(file.parent) == ["CLAUDE.md"]
    assert not list(settings.data_dir.glob("run-*"))
    assert (id in file.read_text()) == landed
    assert undone(settings, killed) == ["restored"] * landed
    assert file.read_text() == "mine\n"


@pytest.mark.parametrize(
    "text", ['{"hooks": {},}', "[]", '{"hooks": []}', '{"hooks": {"PreToolUse": {}}}', "// note\n{}"]
)
def test_settings_that_cannot_be_understood_are_refused(settings, home, text):
    (home / "settings.json").write_text(text)
    with pytest.raises(Refused, match="JSON"):
        change(settings, home / "settings.json", *hook("a"))
    assert (home / "settings.json").read_text() == text


def test_a_hook_keeps_its_place_and_spares_a_command_added_to_its_group(settings, home):
    path = home / "settings.json"
    for name in ("a", "a-b"):
        change(settings, path, *hook(name))
    change(settings, path, *hook("a", timeout=5))
    data = json.loads(path.read_text())
    assert [group["hooks"][0]["timeout"] for group in data["hooks"]["PreToolUse"]] == [5, 10]
    data["hooks"]["PreToolUse"][0]["hooks"] += FOREIGN["hooks"]
    path.write_text(json.dumps(data))
    change(settings, path, hook("a")[0], None)
    del data["hooks"]["PreToolUse"][0]["hooks"][0]
    assert path.read_text() == json.dumps(data)


def test_two_changes_to_one_file_make_one_diff(settings, home):
    planned = [changes.plan(home / "s.json", *hook("a", event)) for event in ("Stop", "PreToolUse")]
    diff = changes.diff_of(planned)
    with runs.record(settings, "test") as run:
        for each in planned:
            changes.apply(run, each)
    assert diff == changes.unified_diff(planned[0].path, None, (home / "s.json").read_text())


PIECES = ["\n", "\r\n", "\r", "\n\n", "word", "- item", "# Head", " ", "é語", "\u2028", "\x0c", "`", "\ufeff"]
PIECES += ["\n```\n<!--ax:a-->\n```\n", "\n<!--ax:other-->\nx\n<!--/ax:other-->\n"]
markdown = st.lists(st.sampled_from(PIECES), max_size=10).map(lambda pieces: "".join(pieces).encode())
steps = st.tuples(
    st.sampled_from("abc"),
    st.sampled_from(["One.", "Two.\n\nThree.", None]),
    st.sampled_from([None, "word", "item"]),
)


@examples(max_examples=60)
@given(st.none() | markdown | st.binary(max_size=30), st.lists(steps, min_size=1, max_size=4))
def test_rollback_restores_the_exact_bytes_of_any_file(settings, quick, home, before, applies):
    path = home / f"{next(names)}.md"
    if before is not None:
        path.write_bytes(before)
    made = []
    for id, text, beside in applies:
        was = content(path)
        try:
            made.append((change(settings, path, Block(id, beside), text), was))
        except Refused:
            assert content(path) == was
    for run, was in reversed(made):
        assert rollback.rollback(settings, run).ok
        assert content(path) == was


@examples(max_examples=60)
@given(
    markdown, markdown, st.lists(st.sampled_from([None, "word", "item"]), min_size=1, max_size=3), st.data()
)
def test_rollback_in_any_order_keeps_later_edits(settings, quick, home, head, tail, places, data):
    path = home / f"{next(names)}.md"
    before = b"TOP" + head + b"\nMIDDLE\n" + tail + b"\nEND\n"
    path.write_bytes(before)
    try:
        made = [
            change(settings, path, Block(id, beside), "Rule.")
            for id, beside in zip("abc", places, strict=False)
        ]
    except Refused:  # its backticks happened to open a fence
        return

    def edited(text):
        return text.replace(b"TOP", b"new line\nTOP").replace(b"MIDDLE", b"reworded") + b"appended\n"

    path.write_bytes(edited(path.read_bytes()))
    for run in data.draw(st.permutations(made)):
        assert undone(settings, run) == ["restored"]
    assert path.read_bytes() == edited(before)


documents = st.fixed_dictionaries(
    {},
    optional={
        "env": st.dictionaries(st.text(max_size=3), st.text('"\\{}[],:é', max_size=4), max_size=2),
        "hooks": st.dictionaries(
            st.sampled_from(["Stop", "PreToolUse"]), st.lists(st.just(FOREIGN), max_size=2)
        ),
        "n": st.floats(allow_nan=False, allow_infinity=False),
    },
)
styles = st.tuples(st.sampled_from([None, 2, "\t"]), st.sampled_from(["\n", "\r\n"]), st.booleans())


@examples(max_examples=50)
@given(
    st.none() | documents, styles, st.permutations([("a", "Stop"), ("a", "PreToolUse"), ("b", "PreToolUse")])
)
def test_installing_hooks_changes_only_ours_and_removing_them_restores_the_bytes(
    settings, quick, home, document, style, removals
):
    path, (indent, newline, marked) = home / f"{next(names)}.json", style
    if document is not None:
        text = json.dumps(document, indent=indent, ensure_ascii=marked).replace("\n", newline)
        path.write_bytes((f"\ufeff{text}{newline}" if marked else text).encode())
    before, expected = content(path), json.loads(json.dumps(document or {}))
    for name, event in sorted(removals):
        change(settings, path, *hook(name, event))
        expected.setdefault("hooks", {}).setdefault(event, []).append(json.loads(hook(name)[1]))
        assert json.loads(path.read_bytes()) == expected
    for name, event in removals:
        change(settings, path, hook(name, event)[0], None)
    assert content(path) == before


TAGS = [
    "<!--ax:a-->",
    "<!--/ax:a-->",
    "<!-- ax:b -->",
    "<!--/ax:b-->",
    "<!--ax:",
    "-->",
    "```",
    "~~~",
    "`",
    "\n",
]


@examples(max_examples=300)
@given(st.lists(st.sampled_from(TAGS) | st.text(max_size=3), max_size=14).map("".join))
def test_the_marker_parser_takes_any_text_and_finds_only_whole_blocks(text):
    blocks, _ = markers.parse(text)
    assert len({block.id for block in blocks}) == len(blocks)
    for block in blocks:
        tags = [tag.groups() for tag in markers.TAG.finditer(text, block.start, block.end)]
        assert (tags[0], tags[-1]) == (("", block.id), ("/", block.id))
    assert markers.parse("~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~\n" + text) == ([], [])


def test_nested_tags_balance_and_a_mention_in_code_is_no_tag():
    text = "Use `<!--ax:z-->`.\n<!--ax:a--><!--ax:a-->x<!--/ax:a--><!--/ax:a-->"
    assert markers.parse(text) == ([markers.Marked("a", 19, len(text))], [])
