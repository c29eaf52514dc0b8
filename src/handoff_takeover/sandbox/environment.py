"""The variables of a command in one of our worktrees, for agents and checks alike.

Whatever the user's shell would have it share with their checkout or with another worktree is taken out: a virtual
environment, a build folder, a cache of test results, a build daemon. Caches of downloads are left alone.
"""

import os
import re
import shlex
import sys
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from handoff_takeover.config import Checks
from handoff_takeover.sandbox import python_path
from handoff_takeover.text import digest

_AN_AGENTS = ("HANDOFF_ROLE", "HANDOFF_TODOS", "HANDOFF_ATTEMPT", "HANDOFF_REPLY", "HANDOFF_NAME")
_OF_A_VIRTUAL_ENVIRONMENT = ("VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT", "POETRY_ACTIVE", "PIPENV_ACTIVE")
_SHARED_FOLDERS = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "UV_PROJECT_ENVIRONMENT")
_COMPOSE = (".env", "compose.y*ml", "docker-compose.y*ml")  # where the user may have named the project
_UNSHARED = {
    # Both keep an environment in the home folder by default, where it would outlive the worktree.
    "POETRY_VIRTUALENVS_IN_PROJECT": "true",
    "PIPENV_VENV_IN_PROJECT": "1",
    # Both share one cache among all worktrees, and replay a passed test from it.
    "TURBO_FORCE": "true",
    "NX_SKIP_NX_CACHE": "true",
    # Cached bytecode is trusted by size and second, so it can outlive an edit.
    "PYTHONDONTWRITEBYTECODE": "1",
    # With hard links from its cache, an edit in one `.venv` would change the same file in the user's.
    "UV_LINK_MODE": "clone" if sys.platform == "darwin" else "copy",
}
_NO_DAEMONS = {
    "NX_DAEMON": "false",
    "MSBUILDDISABLENODEREUSE": "1",
    "UseSharedCompilation": "false",  # MSBuild takes it as a property, which turns off the C# compiler's server
}
_NO_GRADLE_DAEMONS = (
    "-Dorg.gradle.daemon=false",
    "-Dorg.gradle.project.kotlin.compiler.execution.strategy=in-process",
)


def of_worktree(
    inherited: Mapping[str, str], checkout: Path, checks: Checks, folder: Path, topic: str, port: int, command: str
) -> dict[str, str]:
    """`command` is the one that is about to run, if it is known."""
    env = dict(inherited)
    for name in _AN_AGENTS:
        env.pop(name, None)
    _leave_virtual_environment(env, checkout)
    _keep_builds_inside(env, folder)
    _share_no_daemon(env, folder)
    _add_flags(env, "GOFLAGS", "-count=1")  # no cached test results
    _add_flags(env, "GRADLE_OPTS", "-Dorg.gradle.caching=false")
    if "COMPOSE_PROJECT_NAME" not in env and not _names_compose_project(folder):
        # Compose names a project after its folder, and every repository's clean worktrees have the same names.
        env["COMPOSE_PROJECT_NAME"] = f"handoff-{digest(str(folder))[:12]}"
    if (folder / "pnpm-lock.yaml").exists():  # as for uv. npm would warn of a setting that it does not know
        env["npm_config_package_import_method"] = env["pnpm_config_package_import_method"] = "clone-or-copy"
    commands = [checks.test or "", command]
    if imports := python_path.for_worktree(env, checkout, folder, commands):
        env["PYTHONPATH"] = imports
    return env | _UNSHARED | {"HANDOFF_TOPIC": topic, "HANDOFF_PORT": str(port)}


def of_temp(env: Mapping[str, str], temp: Path, *, is_tmp_closed: bool) -> dict[str, str]:
    """The variables that lead programs to a temporary folder that they may write."""
    found = {"TMPDIR": str(temp), "CHROME_CONFIG_HOME": str(temp)}  # Chromium would write beside the user's profile
    if is_tmp_closed:  # these go to /tmp, whatever TMPDIR says
        found["JAVA_TOOL_OPTIONS"] = f'{env.get("JAVA_TOOL_OPTIONS", "")} -Djava.io.tmpdir="{temp}"'.strip()
        found["CLAUDE_CODE_TMPDIR"] = env.get("CLAUDE_CODE_TMPDIR") or str(temp)
        found["TMPPREFIX"] = str(temp / "zsh")
    return found


def _leave_virtual_environment(env: dict[str, str], checkout: Path) -> None:
    """Otherwise tests find packages that no manifest asks for, and `pip install -e .` points it at our worktree."""
    environments = _deactivate(env)
    for name in list(env):
        if name in ("PATH", "NODE_PATH"):
            _drop_entries(env, name, [*environments, checkout])
        elif "PYTHON" in name or name.endswith("PATH"):
            _drop_entries(env, name, environments)


def _deactivate(env: dict[str, str]) -> list[Path]:
    """Take out the variables that mark an environment as active. Returns the folders of those environments."""
    active = [env.get("VIRTUAL_ENV")]
    for name in _OF_A_VIRTUAL_ENVIRONMENT:
        env.pop(name, None)
    if env.get("CONDA_DEFAULT_ENV", "base") != "base":  # conda's base is the machine's own Python
        del env["CONDA_DEFAULT_ENV"]
        active.append(env.pop("CONDA_PREFIX", None))
    return [Path(os.path.realpath(folder)) for folder in active if folder]


def _drop_entries(env: dict[str, str], name: str, folders: list[Path]) -> None:
    """Take out of a list of paths those that lead into `folders`."""
    kept = [entry for entry in env[name].split(os.pathsep) if not _leads_into(entry, folders)]
    if kept:
        env[name] = os.pathsep.join(kept)
    else:
        del env[name]


def _leads_into(entry: str, folders: list[Path]) -> bool:
    """An environment's `python` is a link that leads out of it, so the folder that holds `entry` counts too."""
    if not os.path.isabs(entry):
        return False
    places = [Path(os.path.realpath(path)) for path in (entry, os.path.dirname(entry))]
    return any(place.is_relative_to(folder) for place in places for folder in folders)


def _keep_builds_inside(env: dict[str, str], folder: Path) -> None:
    """Cargo goes by the times of files, so with one build folder a worktree runs the binary that another has built."""
    for name in _SHARED_FOLDERS:
        if name in env and not _is_inside(folder / env[name], folder):
            del env[name]
    for place in _cargo_folders(env, folder):
        settings = _cargo_build_settings(place)
        for key, name in (("target-dir", "CARGO_TARGET_DIR"), ("build-dir", "CARGO_BUILD_BUILD_DIR")):
            if key in settings and not _is_inside(place.parent / str(settings[key]), folder):
                env.setdefault(name, str(folder / "target"))


def _share_no_daemon(env: dict[str, str], folder: Path) -> None:
    """A daemon has the rights of the command that started it, and ends with that command, whoever else is using it."""
    env |= _NO_DAEMONS
    own = folder / ".gradle"  # what is in there counts as a cache, and never lands
    env["MVND_DAEMON_STORAGE"] = str(own / "mvnd")
    # Gradle still starts a daemon for `--daemon`, or for one build. `gradle --stop` ends all that are in its registry.
    registry = shlex.quote(f"-Dorg.gradle.daemon.registry.base={own / 'daemon'}")
    _add_flags(env, "GRADLE_OPTS", *_NO_GRADLE_DAEMONS, registry)
    if "sccache" in _rustc_wrapper(env, folder):
        # Its server runs the compiler. A server for each worktree is no cure, since two must not share a cache.
        env["RUSTC_WRAPPER"] = ""


def _add_flags(env: dict[str, str], name: str, *flags: str) -> None:
    """After the user's own, since the last one counts."""
    env[name] = " ".join([env.get(name, ""), *flags]).strip()


def _rustc_wrapper(env: dict[str, str], folder: Path) -> str:
    by_priority: list[object] = [env.get("RUSTC_WRAPPER"), env.get("CARGO_BUILD_RUSTC_WRAPPER")]
    by_priority += [_cargo_build_settings(place).get("rustc-wrapper") for place in _cargo_folders(env, folder)]
    return next((str(wrapper) for wrapper in by_priority if wrapper is not None), "")


def _cargo_folders(env: dict[str, str], folder: Path) -> list[Path]:
    """Those that may hold its settings, the nearest first."""
    home = Path(env.get("CARGO_HOME") or Path.home() / ".cargo")
    return [folder / ".cargo", *(parent / ".cargo" for parent in folder.parents), home]


def _cargo_build_settings(place: Path) -> dict[str, object]:
    for name in ("config", "config.toml"):
        with suppress(OSError, ValueError, TypeError):  # Cargo itself says what is wrong with its file
            return dict(tomllib.loads((place / name).read_text("utf-8-sig")).get("build", {}))
    return {}


def _is_inside(path: Path, folder: Path) -> bool:
    return Path(os.path.normpath(path)).is_relative_to(folder)


def _names_compose_project(folder: Path) -> bool:
    for pattern in _COMPOSE:
        for path in filter(Path.is_file, folder.glob(pattern)):
            if re.search(r"(?m)^((export )?COMPOSE_PROJECT_NAME *=|name:)", path.read_text("utf-8-sig", "replace")):
                return True
    return False
