"""The background service: a launchd agent or a systemd user unit that runs `ax watch`."""

import os
import plistlib
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from models.errors import AxError
from models.settings import Settings

LABEL = "ax-tui.watch"
UNIT = "ax-watch.service"
# A service starts with a bare environment, so it is given what says where things are. Never secrets.
PASSED_ON = (
    "PATH", "TZ", "AX_HOME", "AX_DATA_DIR", "AX_REPO_LIST", "AX_SKILLS_DIRS", "AX_COMMAND_DIRS",
    "AX_TRANSCRIPTS_DIR", "AX_CODEX_DIR", "AX_PI_DIR", "AX_GEMINI_DIR", "AX_OPENCODE_DIR",
    "AX_CURSOR_USER_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR", "GEMINI_CLI_HOME",
    "PI_CODING_AGENT_SESSION_DIR", "PI_CONFIG_DIR", "CURSOR_CONFIG_DIR", "OPENCODE_DB",
    "XDG_CONFIG_HOME", "XDG_DATA_HOME",
)  # fmt: skip


@dataclass(frozen=True)
class Service:
    path: Path
    text: str
    start: list[list[str]]
    stop: list[list[str]]


def service_for(settings: Settings, platform: str = sys.platform) -> Service | None:
    """None on a system that has neither launchd nor systemd."""
    command = [str(Path(sysconfig.get_path("scripts"), "ax")), "watch", "--interval", "60"]
    env = {name: settings.env[name] for name in PASSED_ON if name in settings.env}
    env |= {
        name: str(path)
        for name, path in (("AX_HOME", settings.home), ("AX_DATA_DIR", settings.data_dir))
        if name in env
    }
    if platform == "darwin":
        return _launchd(settings, command, env)
    return _systemd(settings, command, env) if platform == "linux" else None


def _launchd(settings: Settings, command: list[str], env: dict[str, str]) -> Service:
    path = settings.home / "Library" / "LaunchAgents" / f"{LABEL}.plist"
    agent = {
        "Label": LABEL,
        "ProgramArguments": command,
        "EnvironmentVariables": env,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 30,
        "ProcessType": "Background",
        "StandardErrorPath": str(settings.data_dir / "watch.log"),
    }
    domain = f"gui/{os.getuid()}"
    start, stop = ["launchctl", "bootstrap", domain, str(path)], ["launchctl", "bootout", f"{domain}/{LABEL}"]
    return Service(path, plistlib.dumps(agent).decode(), [start], [stop])


def _systemd(settings: Settings, command: list[str], env: dict[str, str]) -> Service:
    lines = [
        "[Unit]",
        "Description=Keeps ax's record of coding-agent sessions fresh",
        "",
        "[Service]",
        f"ExecStart={' '.join(map(_quoted, command))}",
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in env.items()),
        "Restart=on-failure",
        "RestartSec=30",
        "Nice=10",
        "",
        "[Install]",
        "WantedBy=default.target",
        "",
    ]
    control = ["systemctl", "--user"]
    start = [[*control, "daemon-reload"], [*control, "enable", "--now", UNIT]]
    path = settings.config_file.parents[1] / "systemd" / "user" / UNIT
    return Service(path, "\n".join(lines), start, [[*control, "disable", "--now", UNIT]])


def _quoted(word: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n", "\r": "\\r"}
    return f'"{word.translate(str.maketrans(escapes))}"'


def control(commands: list[list[str]]) -> None:
    """Run the service manager's commands; a failure is an AxError with its own words."""
    for words in commands:
        if not shutil.which(words[0]):
            raise AxError(f"{words[0]} is not on the PATH")
        try:
            done = subprocess.run(words, capture_output=True, text=True, errors="replace", timeout=60)
        except subprocess.TimeoutExpired:
            raise AxError(f"{words[0]} did not answer") from None
        if done.returncode:
            raise AxError(" ".join(done.stderr.split()) or f"{words[0]} exited with {done.returncode}")


def is_real_home(settings: Settings) -> bool:
    """The service manager reads only the real home, and a scratch one must not disturb what runs there."""
    return "AX_HOME" not in settings.env
