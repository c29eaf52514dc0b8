"""Private copies of the four agent programs, at the versions that the adapters are tested with."""

import json
import platform
import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / ".agent-programs"
VERSIONS = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.3",
    "@google/gemini-cli": "0.72.0",
    "opencode-ai": "1.19.5",
    "@opencode/cli": "2.2.5",
}
NAMES = ("claude", "codex", "gemini", "opencode")


def paths():
    """No install script is run, so some of them are taken from their packages for this platform."""
    machine = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    libc = "-musl" if sys.platform == "linux" and platform.libc_ver()[0] != "glibc" else ""
    native, modules = f"{sys.platform}-{machine}{libc}", FOLDER / "node_modules"
    return {
        "claude": modules / f"@anthropic-ai/claude-code-{native}/claude",
        "codex": modules / "@openai/codex/bin/codex.js",
        "gemini": modules / "@google/gemini-cli/bundle/gemini.js",
        "opencode": modules / f"opencode-{native}/bin/opencode",
        "opencode2": modules / f"@opencode/cli-{native}/bin/opencode",
    }


def install():
    note, wanted = FOLDER / "installed.json", json.dumps(VERSIONS)
    if not (shutil.which("node") and shutil.which("npm")):
        sys.exit("These tests need Node 20 or later, with npm. `make test` does not.")
    if note.exists() and note.read_text() == wanted and all(path.exists() for path in paths().values()):
        return
    FOLDER.mkdir(exist_ok=True)
    packages = [f"{name}@{version}" for name, version in VERSIONS.items()]
    options = ["--prefix", str(FOLDER), "--ignore-scripts", "--save-exact", "--no-audit", "--no-fund"]
    if subprocess.run(["npm", "install", *options, *packages]).returncode:
        sys.exit("npm could not install the agent programs.")
    if missing := [name for name, path in paths().items() if not path.exists()]:
        sys.exit(f"npm installed no build of {', '.join(missing)} for this platform.")
    note.write_text(wanted)
