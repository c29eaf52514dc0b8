"""The variables that make test runners name their tests.

Python and Node load a helper, which watches the runner and leaves a record. An option could clash with the user's own.
A command that overrides these variables loses the helper, and nothing else.
"""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

SCRIPTS = ("*[Mm]akefile", "*.mk", "*[Jj]ustfile", "*.sh", "*package.json", "*pyproject.toml", "scripts/*", "bin/*")
WORDS = "PYTHONPATH|NODE_OPTIONS|GOFLAGS|--experimental-permission"  # a pattern for `git grep` in those files
_HELPERS = Path(__file__).with_name("helpers")  # they are copied, since a confined command may not read our package


def ask(folder: Path, env: Mapping[str, str], scripts: str = "") -> dict[str, str]:
    """Returns the variables to add.

    `folder` is new, empty, outside the worktree and writable by the command. `scripts` is the command, and the lines
    of the project's `SCRIPTS` that have one of the `WORDS`.
    """
    folder = folder.resolve()
    wanted = _ask_python(folder / "python", env) | _ask_node(folder / "node_modules", env) | _ask_go(env)
    if re.search(r"PYTHONPATH *[?:]?=", scripts):  # the helper may be lost, but pytest can list what has passed
        wanted["PYTEST_ADDOPTS"] = f"-rpfE {env.get('PYTEST_ADDOPTS', '')}".strip()
    if "--experimental-permission" in scripts:  # Node 20 then refuses to load the helper
        wanted.pop("NODE_OPTIONS", None)
    return {name: value for name, value in wanted.items() if not _has_a_default(name, scripts)}


def _has_a_default(name: str, scripts: str) -> bool:
    """A script that sets a variable only if it is unset, as with `PYTHONPATH ?= src`, would lose its own value."""
    return bool(re.search(rf"{name} *\?=|\$\{{{name}:?[-=][^}}]|ifn?def +{name}|-[zn] +\"?\$\{{?{name}", scripts))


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
