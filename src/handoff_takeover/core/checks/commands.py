"""Running one of the project's own commands: its sandbox, its port, its time limit and its output."""

import socket
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from handoff_takeover import files, processes
from handoff_takeover.core.checks import reports
from handoff_takeover.core.journal.records import CheckResult
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.turns import IsOver
from handoff_takeover.git import private_repository, repository
from handoff_takeover.git.deleting import delete_tree
from handoff_takeover.git.private_repository import PrivateRepository
from handoff_takeover.git.runner import GitError
from handoff_takeover.runners import asking, reading
from handoff_takeover.runners.report import Report
from handoff_takeover.text import digest

_PORTS = range(20000, 30000)  # below the range that the system hands out by itself
AS_IN_CI = {"CI": "1"}  # test runners then neither watch files nor attach to a server that is running already
SHOW = "HANDOFF_SHOW"  # the variable with the folder for pictures


class Site(NamedTuple):
    """A worktree to run commands in."""

    folder: Path
    port: int
    topic: str  # empty unless the commands are for one lane's own work
    is_over: IsOver
    timeout: float  # seconds, for each command
    for_reports: Path | None = None  # the folder in which test runners are asked to report
    for_pictures: Path | None = None  # the folder that a todo's `show` may write
    errors: Path | None = None  # the file for stderr, if that is to be kept apart


def free_port(seed: Path, taken: Collection[int]) -> int:
    """The same seed usually gives the same port, and different seeds seldom meet."""
    start = int(digest(str(seed)), 16)
    for port in (_PORTS[(start + step) % len(_PORTS)] for step in range(200)):
        with socket.socket() as probe:
            try:
                probe.bind(("", port))
            except OSError:
                continue
        if port not in taken:
            break
    return port


def ports_in_use(takeover: Takeover) -> set[int]:
    with takeover.ws.journal.guard:
        lanes = {lane.opened.port for lane in takeover.state.unended.values() if not lane.cleaned}
    return lanes | {turn.port for turn in takeover.turns.running}


def run(takeover: Takeover, command: str, site: Site, *, as_in_ci: bool = True) -> CheckResult:
    """Confined, and with a private git folder. The caller must hold a turn."""
    try:
        with takeover.ws.private_repositories.of(takeover.git.at(site.folder)) as private:
            return _run_confined(takeover, command, site, private, AS_IN_CI if as_in_ci else {})
    except GitError as error:  # as when an earlier command has broken the worktree
        output = takeover.ws.home / "output" / f"{processes.Tree.new().mark}.log"
        files.replace(output, error.output.encode(errors="replace"))
        return CheckResult(command, 1, output=str(output), has_started=False)


def run_check(takeover: Takeover, command: str, site: Site) -> tuple[CheckResult, Report | None]:
    """As `run`, for a command that may run tests. Returns the report of their runner too, if we know that."""
    folder = takeover.ws.home / "output" / f"{processes.Tree.new().mark}.reports"
    folder.mkdir(parents=True)
    started = time.time()
    try:
        result = run(takeover, command, site._replace(for_reports=folder))
        report = reading.read(folder, site.folder, Path(result.output), started)
    finally:
        delete_tree(folder)
    if report:
        reports.keep(takeover.ws, report, result)
    return result, report


def run_hook(takeover: Takeover, command: str, site: Site) -> CheckResult:
    """As `run`, for a command that starts one of the user's hooks. If it passes, what it has staged stays staged."""
    with takeover.ws.private_repositories.of(takeover.git.at(site.folder)) as private:
        private.borrow_hooks()
        result = _run_confined(takeover, command, site, private, AS_IN_CI)
        if result.status == 0:
            with suppress(GitError):  # an index with a conflict has no tree
                private.take_index()
        return result


def run_own(takeover: Takeover, command: str, site: Site) -> CheckResult:
    """Not confined, for a git command of ours that runs no code of the project, and may need the user's login."""
    env = processes.environment()
    quoted = ["'" + setting.replace("'", r"'\''") + "'" for setting in takeover.git.worktree_settings(takeover.ws.root)]
    env["GIT_CONFIG_PARAMETERS"] = " ".join([env.get("GIT_CONFIG_PARAMETERS", ""), *quoted]).strip()
    return _run(takeover, command, site, [], env)


def _run_confined(
    takeover: Takeover, command: str, site: Site, private: PrivateRepository, more_variables: dict[str, str]
) -> CheckResult:
    confinement = takeover.ws.confinement
    writable = [*confinement.worktree_with_entry(site.folder), private.folder]
    writable += filter(None, [site.for_reports, site.for_pictures])
    sandbox = confinement.sandbox(site.folder, writable, topic=site.topic, port=site.port, command=command)
    env = sandbox.env | more_variables
    if site.for_pictures:
        env[SHOW] = str(site.for_pictures)
    if site.for_reports:
        env |= asking.ask(site.for_reports, env, _scripts(takeover, command, site))
    with private_repository.in_place(private, site.folder):
        return _run(takeover, command, site, sandbox.wrap([]), env)


def _scripts(takeover: Takeover, command: str, site: Site) -> str:
    lines = repository.lines_matching(takeover.git.at(site.folder), "HEAD", asking.WORDS, asking.SCRIPTS)
    return f"{command}\n{lines}"


def _run(takeover: Takeover, command: str, site: Site, prefix: list[str], env: dict[str, str]) -> CheckResult:
    tree = processes.Tree.new()
    started = time.monotonic()
    output = takeover.ws.home / "output" / f"{tree.mark}.log"
    try:
        status = processes.run(
            [*prefix, "/bin/sh", "-c", command],
            tree=tree,
            cwd=site.folder,
            env=takeover.check_processes.marked(env),
            output=output,
            errors=site.errors,
            timeout=site.timeout,
            cancelled=site.is_over,
        )
    finally:
        for file in filter(None, [output, site.errors]):
            takeover.ws.secrets.mask_file(file)
    return CheckResult(command, status, round(time.monotonic() - started, 2), str(output))
