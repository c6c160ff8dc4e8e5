import os
import plistlib
import shutil
import subprocess
import sys

import pytest

from ax_tui.service import service_for
from ax_tui.settings import load_settings

linux = pytest.mark.skipif(sys.platform != "linux", reason="the commands write a systemd unit only on Linux")


@pytest.fixture
def systemctl(tmp_path, monkeypatch):
    """A stand-in that notes its arguments, and fails once the file `broken` exists."""
    script = tmp_path / "bin" / "systemctl"
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/asked\n! ls {tmp_path}/broken >&2 2>/dev/null\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{script.parent}{os.pathsep}{os.environ['PATH']}")
    return tmp_path / "asked"


def odd_settings(home):
    return load_settings(
        {"AX_HOME": str(home), "AX_DATA_DIR": f'{home}/a "b" 100% <&>', "PGPASSWORD": "hidden"}
    )


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit(home):
    service = service_for(odd_settings(home), "linux")
    (home / service.path.name).write_text(service.text)
    done = subprocess.run(
        ["systemd-analyze", "verify", home / service.path.name], capture_output=True, text=True
    )
    assert (done.returncode, service.path.name in done.stderr) == (0, False), done.stderr
    assert '\\"b\\" 100%% <&>"' in service.text and "hidden" not in service.text


def test_the_plist_parses(home):
    settings = odd_settings(home)
    agent = plistlib.loads(service_for(settings, "darwin").text.encode())
    assert os.access(agent["ProgramArguments"][0], os.X_OK) and agent["ProgramArguments"][1] == "watch"
    assert agent["EnvironmentVariables"] == {"AX_HOME": str(home), "AX_DATA_DIR": str(settings.data_dir)}


@linux
def test_a_dry_run_writes_nothing(home, ax):
    assert "ExecStart=" in ax("install", "--dry-run").out
    assert list(home.iterdir()) == []


@linux
def test_under_ax_home_the_real_service_manager_is_left_alone(home, ax, systemctl):
    assert ax.json("install")["started"] is False
    assert ax.json("uninstall")["paths"] == [str(home / ".config/systemd/user/ax-watch.service")]
    assert not systemctl.exists()


@linux
def test_install_starts_it_and_uninstall_keeps_the_data(home, ax, systemctl, monkeypatch):
    monkeypatch.setattr("ax_tui.cli.commands.install.is_real_home", lambda settings: True)
    monkeypatch.setattr("ax_tui.cli.commands.uninstall.is_real_home", lambda settings: True)
    unit = home / ".config/systemd/user/ax-watch.service"
    assert ax.json("install")["started"] and unit.exists()
    assert systemctl.read_text().splitlines()[-1] == "--user enable --now ax-watch.service"
    assert ax("uninstall").status == 0 and not unit.exists()
    assert systemctl.read_text().splitlines()[-1] == "--user disable --now ax-watch.service"
    assert (home / ".local/share/ax/ledger.db").exists()
    systemctl.with_name("broken").touch()
    failed = ax("install")
    assert failed.status == 1 and "did not start" in failed.err and "systemctl --user enable" in failed.err


def test_uninstall_takes_out_our_hooks_and_no_others(home, ax):
    file, theirs = home / ".claude/settings.json", '{"hooks": {"Stop": [{"hooks": [{"command": "true"}]}]}}'
    file.parent.mkdir()
    file.write_text(theirs)
    ax("hooks", "init")
    ax("hooks", "install", min((home / ".ax/hooks").glob("*.py")), "--providers", "claude", "--yes")
    assert "-" in ax("uninstall", "--dry-run").out and file.read_text() != theirs
    assert ax.json("uninstall")["paths"] == [str(file)]
    assert file.read_text() == theirs
