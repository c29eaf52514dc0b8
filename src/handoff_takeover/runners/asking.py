"""The variables that make test runners name their tests.

No runner gets an option, since an option can clash with the user's own. Python and Node load a helper, which watches
the runner and leaves a record. A command that overrides these variables loses the helper, and nothing else.
A command that sets one only if it is unset, as with `PYTHONPATH ?= src`, does lose its own value.
"""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

_HELPERS = Path(__file__).with_name("helpers")  # they are copied, since a confined command may not read our package


def ask(folder: Path, env: Mapping[str, str]) -> dict[str, str]:
    """`folder` is new, empty, outside the worktree and writable by the command. Returns the variables to add."""
    folder = folder.resolve()
    return _ask_python(folder / "python", env) | _ask_node(folder / "node_modules", env) | _ask_go(env)


def _ask_python(helpers: Path, env: Mapping[str, str]) -> dict[str, str]:
    if os.pathsep in str(helpers):
        return {}
    helpers.mkdir()
    for name in ("sitecustomize.py", "startup.py", "recorder.py"):
        shutil.copyfile(_HELPERS / name, helpers / name)
    if env.get("PYTHONPATH"):
        return {"PYTHONPATH": f"{helpers}{os.pathsep}{env['PYTHONPATH']}"}
    (helpers / "path-was-empty").touch()
    return {"PYTHONPATH": str(helpers)}


def _ask_node(helpers: Path, env: Mapping[str, str]) -> dict[str, str]:
    """`helpers` is named node_modules, since coverage tools and transpilers leave such a folder alone."""
    preload = str(helpers / "handoff.cjs")
    if '"' in preload or "\\" in preload:
        return {}
    helpers.mkdir()
    shutil.copyfile(_HELPERS / "preload.cjs", preload)
    if " " in preload:  # only then, since a script that pastes the variable into a command would trip over quotes
        preload = f'"{preload}"'
    return {"NODE_OPTIONS": f"{env.get('NODE_OPTIONS', '')} --require={preload}".strip()}


def _ask_go(env: Mapping[str, str]) -> dict[str, str]:
    # Plain -v would reach `go build` and `go run` too, which then list packages on stderr.
    return {"GOFLAGS": f"-test.v {env.get('GOFLAGS', '')}".strip()}
