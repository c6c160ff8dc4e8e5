from ingest.records import FileUse
from ingest.sources.patch import count_changes, patch_diff, patch_files

PATCH = """*** Begin Patch
*** Add File: new.py
+one
+two
*** Update File: old.py
*** Move to: moved.py
@@ def f():
-a
+b
+c
*** End of File
*** Delete File: gone.py
*** End Patch
"""

FILES = [
    FileUse("new.py", "edited", 2, 0, "one\ntwo\n"),
    FileUse("old.py", "deleted"),
    FileUse("moved.py", "edited", 2, 1),
    FileUse("gone.py", "deleted", 0),
]


def test_a_patch_names_its_files_and_a_move_is_a_delete_and_an_edit():
    assert patch_files(PATCH) == FILES


def test_a_heredoc_and_windows_line_ends_change_nothing():
    assert patch_files(f"apply_patch <<'EOF'\n{PATCH}EOF\n".replace("\n", "\r\n")) == FILES


def test_a_patch_becomes_a_unified_diff():
    assert patch_diff(PATCH) == (
        "--- /dev/null\n+++ new.py\n@@ -0,0 +1,2 @@\n+one\n+two\n"
        "--- old.py\n+++ moved.py\n@@ def f():\n-a\n+b\n+c\n"
        "--- gone.py\n+++ /dev/null\n"
    )


def test_changed_lines_that_look_like_a_header_are_counted():
    assert count_changes("--- a.sql\n+++ a.sql\n@@ -1,2 +1,2 @@\n--- old\n+++ new\n same\n") == (1, 1)


def test_text_without_a_patch_changes_nothing():
    assert (patch_files("hello"), patch_diff("")) == ([], "")
