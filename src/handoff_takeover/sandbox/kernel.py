"""The kernel's part of confinement: the words that go before a command, and the proof that they work."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from handoff_takeover.errors import UsageError
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.sandbox import seatbelt
from handoff_takeover.sandbox.policy import Policy
from handoff_takeover.text import last_words

SWITCH = "HANDOFF_SANDBOX"
_LANDLOCK = Path(__file__).with_name("landlock.py")
_DECOY = "decoy"
_TRIAL = "echo ours > allowed; echo theirs > guarded/file; read line < hidden; echo $line > read; exit 0"


def is_off() -> bool:
    return os.environ.get(SWITCH) == "off"


def prefix(policy: Policy) -> list[str]:
    """Raises if the machine cannot confine, so that nothing runs unconfined unless the user has said so."""
    if is_off():
        return []
    require()
    return _prefix(policy)


def require() -> None:
    if not is_off() and (why := obstacle()):
        hint = phrase(
            "that takes macOS, or Linux 5.19 or later with Landlock on. To run agents and checks unconfined, "
            "with all that your account can do, set HANDOFF_SANDBOX=off"
        )
        raise UsageError(phrase("this machine cannot confine agents and checks: {why}", why=why), hint)


@cache
def obstacle() -> Words:
    """Why this machine cannot confine. Empty if a confined command could neither write one decoy nor read another."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        (folder / "guarded").mkdir()
        for name in ("allowed", "read", "hidden", "guarded/file"):
            (folder / name).write_text(f"{_DECOY}\n")
        policy = Policy(write=[folder], guarded=[folder / "guarded"], hidden=[folder / "hidden"], read=[])
        try:
            argv = [*_prefix(policy), "/bin/sh", "-c", _TRIAL]
            trial = subprocess.run(argv, cwd=folder, env={}, stdin=subprocess.DEVNULL, capture_output=True)
        except OSError as error:
            return str(error)
        if (folder / "allowed").read_text() != "ours\n":
            return last_words(trial.stderr.decode(errors="replace"), 200) or phrase("a confined command did not start")
        if _DECOY not in (folder / "guarded/file").read_text():
            return phrase("a confined command could write a decoy")
        if _DECOY in (folder / "read").read_text():
            return phrase("a confined command could read a decoy")
    return ""


def _prefix(policy: Policy) -> list[str]:
    if sys.platform == "darwin":
        return seatbelt.prefix(policy)
    return [sys.executable, "-I", "-S", "-Xutf8", str(_LANDLOCK), *policy.as_arguments(), "--"]
