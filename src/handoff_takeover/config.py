"""`handoff.toml`. The descriptions here are the config reference."""

import os
import re
import tomllib
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct, field

from handoff_takeover.errors import UsageError, nearest
from handoff_takeover.language import speak
from handoff_takeover.phrases import phrase

FILE = "handoff.toml"
COMMANDS = ("setup", "test", "e2e")  # under [checks]
FORMAT = 1
PERSON = "person"
NOBODY = "none"

Language = Literal["en", "zh-TW"]
Role = Literal["scout", "builder", "reviewer"]


def _doc(description: str, **limits: Any) -> Meta:
    return Meta(description=description, **limits)


class Table(Struct, forbid_unknown_fields=True, frozen=True):
    pass


class Worktrees(Table, frozen=True):
    dir: Annotated[str, _doc("A folder for this repository alone. Default: `../<repository>.worktrees`.")] = ""
    copy: Annotated[tuple[str, ...], _doc("Ignored files to copy in, besides those in `.worktreeinclude`.")] = ()


class Checks(Table, frozen=True):
    setup: Annotated[str, _doc("Shell command that makes a worktree ready to work in.")] = ""
    test: Annotated[
        str | None,
        _doc(
            "Shell command run on the target, on each lane's work and in the gate. "
            'Unset: a lane that changes code waits for your review. `""` says that the project has no tests.'
        ),
    ] = None
    e2e: Annotated[str, _doc("Shell command run last in the gate.")] = ""
    timeout: Annotated[float, _doc("Seconds for each command, and for the git hooks of a commit.", gt=0)] = 1800
    jobs: Annotated[
        int | None,
        _doc("Checks at once, and so the number of clean worktrees. Default: half of the cores, and at least 2."),
    ] = None
    proof: Annotated[
        Literal["report", "require", "off"],
        _doc(
            "`require` grades todos and holds work back, `report` only grades, `off` does neither: [Proof](proof.md)."
        ),
    ] = "require"
    probes: Annotated[int, _doc("The most places in a lane that are taken away, to see if a test notices.", ge=0)] = 20
    probe_seconds: Annotated[float, _doc("Seconds that the probes of a lane may take together.", gt=0)] = 120
    test_files: Annotated[
        tuple[str, ...],
        _doc("Globs of the files that are tests. Default: the usual names, and the files that `test` names."),
    ] = ()

    @property
    def at_once(self) -> int:
        return self.jobs or max(2, (os.cpu_count() or 1) // 2)


class Merge(Table, frozen=True):
    union: Annotated[
        tuple[str, ...], _doc("Changelogs: lines that both sides add to one are kept under one heading, with no agent.")
    ] = (
        "{CHANGELOG,CHANGES,HISTORY,NEWS,RELEASE_NOTES,RELEASES,ChangeLog}{,.md,.rst,.txt}",
        "{Changelog,changelog,History}.{md,rst}",
    )
    serial: Annotated[
        tuple[str, ...] | None,
        _doc(
            "Folders, or globs of folders, whose files form a [sequence](conflicts.md#sequences-take-turns). "
            "Default: those of migrations and ADRs, and those with numbered files."
        ),
    ] = None
    regenerate: Annotated[
        dict[str, str], _doc("For each lock file, the shell command that makes it again, run in the repository's root.")
    ] = field(default_factory=dict)


class Land(Table, frozen=True):
    how: Annotated[
        Literal["merge", "squash", "pull-request"],
        _doc("A merge commit or one squashed commit on the local target, or a [pull request](teams.md)."),
    ] = "merge"
    remote: Annotated[str, _doc("The remote that pull requests go to.", pattern=r"^[^-\s]")] = "origin"


class Run(Table, frozen=True):
    agent: Annotated[str, _doc("`claude`, `codex`, `gemini`, `opencode`, or a name under `[agents]`.")] = ""
    fallback: Annotated[
        tuple[str, ...],
        _doc("Other agents, in order. One takes the jobs while those before it wait for their service."),
    ] = ()
    reviewer: Annotated[str, _doc("Default: as `agent`. `person` waits for `takeover review`.")] = ""
    scout: Annotated[str, _doc("Default: as `agent`. `none` never asks one.")] = ""
    jobs: Annotated[int | None, _doc("Agents at once. Unset: 4 for `run`, no limit for `next`.")] = None
    attempts: Annotated[int, _doc("Failures that a lane may have before it is `failed`.", ge=1)] = 3
    timeout: Annotated[float, _doc("Seconds for one agent call.", gt=0)] = 3600
    wait: Annotated[float, _doc("Seconds to wait for a usage limit or an outage to end, or for a failing target.")] = (
        43200
    )
    notify: Annotated[
        str, _doc("A shell command that gets one JSON event on stdin when `run` needs you, and when it ends.")
    ] = ""
    budget_usd: Annotated[float | None, _doc("No new agent call starts once a takeover has cost this much.")] = None


class Agent(Table, frozen=True):
    command: Annotated[tuple[str, ...], _doc("The program and its arguments.", min_length=1)]


class RoleOptions(Table, frozen=True):
    model: Annotated[str, _doc("The model for this role.")] = ""
    args: Annotated[tuple[str, ...], _doc("Extra arguments for this role's program.")] = ()


class Roles(Table, frozen=True):
    scout: RoleOptions = RoleOptions()
    builder: RoleOptions = RoleOptions()
    reviewer: RoleOptions = RoleOptions()


class Messages(Table, frozen=True):
    enabled: Annotated[bool, _doc("`false` turns messaging off.")] = True
    inbound: Annotated[Literal["accept", "hold", "refuse"], _doc("For recipients that have not chosen.")] = "accept"
    may_ask: Annotated[
        dict[str, list[str]], _doc('Whom a role may write to: `{ builder = ["scout", "person"] }`. Default: anyone.')
    ] = field(default_factory=dict)


class Sandbox(Table, frozen=True):
    write: Annotated[
        tuple[str, ...], _doc("More paths that agents and checks may write. See [Confinement](confinement.md).")
    ] = ()
    read: Annotated[tuple[str, ...], _doc("Hidden paths that they may read, such as `~/.netrc`.")] = ()
    env: Annotated[tuple[str, ...], _doc("More of your variables that they get: names, or globs such as `PG*`.")] = ()


class Config(Table, frozen=True):
    format: Annotated[int, _doc("The version of this file's format.")] = FORMAT
    dir: Annotated[str, _doc("The handoffs folder, inside the repository.")] = "docs/handoffs"
    language: Annotated[Language, _doc("The language of the screen, errors, the report and our log entries.")] = "en"
    target: Annotated[str, _doc("The branch that work lands on. Default: the one checked out.")] = ""
    commit_prefix: Annotated[
        str, _doc('Begins each commit message that we write, such as `"PROJ-1 "`. Conventional Commits need none.')
    ] = ""
    worktrees: Worktrees = Worktrees()
    checks: Checks = Checks()
    sandbox: Sandbox = Sandbox()
    merge: Merge = Merge()
    land: Land = Land()
    run: Run = Run()
    agents: dict[str, Agent] = field(default_factory=dict)
    roles: Roles = Roles()
    messages: Messages = Messages()

    @property
    def remote(self) -> str:
        """Empty unless work lands by pull request."""
        return self.land.remote if self.land.how == "pull-request" else ""

    def options(self, role: Role) -> RoleOptions:
        options: RoleOptions = getattr(self.roles, role)
        return options


def load(root: Path) -> Config:
    try:
        config = decode((root / FILE).read_bytes(), is_ours=True)
    except FileNotFoundError:
        config = Config()
    # Git commits nothing behind a link, so the handoffs folder goes by the name of the folder that the link leads to.
    folder = Path(os.path.realpath(root / config.dir))
    if root in folder.parents:
        return msgspec.structs.replace(config, dir=str(folder.relative_to(root)))
    return config


def decode(data: bytes, *, is_ours: bool = False) -> Config:
    """A lane's copy of the file is not ours: it is only checked."""
    try:
        return parse(data.decode("utf-8-sig"), is_ours=is_ours)
    except UnicodeDecodeError:
        raise UsageError(phrase("{file} is not UTF-8", file=FILE), phrase("save it as UTF-8")) from None


def parse(source: str, *, is_ours: bool = False) -> Config:
    table = _read_toml(source)
    if is_ours and table.get("language") in get_args(Language):  # first, so that what is wrong is said in it
        speak(table["language"])
    _require_known_format(table.get("format"))
    try:
        config = msgspec.convert(table, Config)
    except msgspec.ValidationError as error:
        raise _explain(str(error)) from None
    _require_sensible_values(config)
    regenerate = {_with_slashes(path): command for path, command in config.merge.regenerate.items()}
    merge = msgspec.structs.replace(config.merge, regenerate=regenerate)
    return msgspec.structs.replace(config, dir=_with_slashes(config.dir), merge=merge)


def _read_toml(source: str) -> dict[str, Any]:
    try:
        return tomllib.loads(source)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = phrase('fix that line; text goes in "quotes", and a [table] that is there already takes the new keys')
        raise UsageError(phrase("{file} is not valid TOML: {error}", file=FILE, error=error), hint) from None


def _require_known_format(found: object) -> None:
    if isinstance(found, int) and found > FORMAT:
        message = phrase(
            "{path} has format {found}; this release reads {format}", path=FILE, found=found, format=FORMAT
        )
        raise UsageError(message, phrase("upgrade handoff-takeover"))


def _require_sensible_values(config: Config) -> None:
    """Each comparison is written so that `nan`, which TOML allows, fails it."""
    if not _is_inside_the_repository(config.dir) or ".git" in _with_slashes(config.dir).split("/"):
        message = phrase("{file}: `dir` must be a folder inside the repository", file=FILE)
        raise UsageError(message, phrase('for example dir = "docs/handoffs"'))
    limits = {"run.jobs": config.run.jobs, "run.budget_usd": config.run.budget_usd, "checks.jobs": config.checks.jobs}
    for key, value in limits.items():
        if value is not None and not value > 0:
            message = phrase("{file}: `{key}` must be above 0", file=FILE, key=key)
            raise UsageError(message, phrase("raise it, or remove the line"))
    if str(config.checks.test).isspace():  # the shell would let everything pass
        hint = phrase('give a command, or write `test = ""` if the project has no tests')
        raise UsageError(phrase("{file}: `checks.test` holds only spaces", file=FILE), hint)
    for path in (*config.sandbox.write, *config.sandbox.read):
        if not path.strip() or re.search(r"[*?\0]", path):
            message = phrase("{file}: `{path}` under [sandbox] is no path", file=FILE, path=path)
            raise UsageError(message, phrase('name one file or folder, such as "~/.shop"; only `env` takes globs'))
    for name in config.merge.serial or ():
        if not _is_inside_the_repository(name):
            message = phrase(
                "{file}: `{name}` in `merge.serial` is no folder inside the repository", file=FILE, name=name
            )
            raise UsageError(message, phrase('for example serial = ["db/changes"]'))
    if not config.run.wait >= 0:
        message = phrase("{file}: `run.wait` cannot be below 0", file=FILE)
        raise UsageError(message, phrase("give seconds; 0 means not to wait"))


def _is_inside_the_repository(name: str) -> bool:
    folder = PurePosixPath(_with_slashes(name))
    return bool(folder.parts) and not folder.is_absolute() and ".." not in folder.parts


def _with_slashes(path: str) -> str:
    return str(PurePosixPath(path.replace("\\", "/")))


def keys(table: type[Struct] = Config, prefix: str = "") -> dict[str, msgspec.structs.FieldInfo]:
    """Every dotted key, tables too."""
    found = {}
    for info in msgspec.structs.fields(table):
        found[prefix + info.name] = info
        if isinstance(info.default, Struct):
            found |= keys(type(info.default), f"{prefix}{info.name}.")
    return found if prefix else found | keys(Agent, "agents.NAME.")


def _explain(message: str) -> UsageError:
    cause, _, where = message.replace("[...]", ".NAME").partition(" - at `$.")
    where = where.rstrip("`")
    if where.startswith("merge.regenerate"):
        wrong = phrase("{file}: `{key}`: {cause}", file=FILE, key="merge.regenerate", cause=cause)
        return UsageError(wrong, phrase('put the file\'s name in quotes: "uv.lock" = "uv lock"'))
    if unknown := re.search("unknown field `(.*)`", cause, re.S):
        key = f"{where}.{unknown[1]}".lstrip(".")
        misplaced = [known for known in keys() if known.rpartition(".")[2] == unknown[1]]
        return UsageError(
            phrase("{file}: unknown key `{key}`", file=FILE, key=key),
            nearest(key, misplaced or keys(), phrase("remove it")),
        )
    wrong = phrase("{file}: `{key}`: {cause}", file=FILE, key=where, cause=cause)
    return UsageError(wrong, phrase("correct that value; docs/reference.md lists every key"))
