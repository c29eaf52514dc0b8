"""`takeover doctor`: is this repository ready to be left alone with a takeover?"""

import re
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct

from handoff_takeover import files
from handoff_takeover.agents import roles
from handoff_takeover.config import FILE
from handoff_takeover.engine import consent, lock
from handoff_takeover.engine.checks import commands, setup
from handoff_takeover.engine.context import Takeover, hold
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.lanes import cleanup
from handoff_takeover.engine.reporting.warnings import about_repository
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import HandoffError, LockedError, WaitingError
from handoff_takeover.git import repository
from handoff_takeover.git.runner import require_version
from handoff_takeover.git.worktrees import SCRATCH
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import DONE, LOG
from handoff_takeover.logs.paths import SOURCE
from handoff_takeover.project import init, skills
from handoff_takeover.text import counted, listed, takeover_command

_NO_SOURCE = re.compile(r"(^|[/_.-])(tests?|specs?|e2e|conftest|setup|config|scripts|docs)([/_.-]|$)|(^|/)\.", re.I)


class Finding(Struct):
    check: str
    level: Literal["ok", "warning", "error"]
    message: str
    hint: str = ""


def examine(ws: Workspace, ask: consent.Asker, *, yes: bool) -> list[Finding]:
    found = [
        _attempt("git", lambda: f"git {require_version()}"),
        _attempt("identity", lambda: repository.require_identity(ws.git) or "git can commit here"),  # type: ignore[func-returns-value]
        _attempt("target", lambda: f"work lands on {ws.require_target()}"),
        _attempt("agent", lambda: _agents(ws)),
    ]
    if found[2].level == "ok":
        found += _tests(ws, ask, yes=yes)
        found += [Finding("target", "warning", p.message, p.hint) for p in about_repository(ws)]
    found += _skills(ws) or [Finding("skills", "ok", "installed and current")]
    found += list(_leftovers(ws)) or [Finding("leftovers", "ok", "none")]
    published = [Finding("docs", "warning", f"{said} ({path})", hint) for path, said, hint in init.publishers(ws)]
    return found + (published or [Finding("docs", "ok", "no docs generator publishes the logs")])


def _attempt(check: str, look: Callable[[], str]) -> Finding:
    try:
        return Finding(check, "ok", look())
    except HandoffError as error:
        return Finding(check, "error", error.message, error.hint)


def _agents(ws: Workspace) -> str:
    agents = roles.names(ws.config)
    roles.require(agents, ws.config, ws.root)
    return ", ".join(f"{role}: {name}" for role, name in agents.items()) or "none; work goes through `takeover next`"


def _tests(ws: Workspace, ask: consent.Asker, *, yes: bool) -> list[Finding]:
    if not ws.config.checks.test:
        return [Finding("test", "warning", "no test command", f"set `test` under [checks] in {FILE}")]
    try:
        consent.require(ws.home, consent.in_config(ws.config, {}), [], ask, yes=yes)
        with hold(ws, ws.target()) as takeover:
            try:
                return list(_try_tests(takeover))
            finally:
                if ws.scratch("doctor").exists():
                    ws.worktrees.remove(ws.scratch("doctor"))
                cleanup.end(takeover.ws)
    except (LockedError, WaitingError) as error:
        return [Finding("test", "warning", f"not run: {error.message}", error.hint)]
    except HandoffError as error:
        return [Finding("test", "error", error.message, error.hint)]


def _try_tests(takeover: Takeover) -> Iterator[Finding]:
    """In a fresh worktree they must pass. With its sources broken they must not, or they test some other copy."""
    test, folder = takeover.config.checks.test, setup.scratch_worktree(takeover.ws, "doctor", takeover.tip())
    port = commands.free_port(folder, commands.ports_in_use(takeover.ws))
    broken = e.failure(setup.set_up(takeover, folder, "", port))
    if broken := broken or e.failure([commands.run(takeover, test, folder, "", port)]):
        hint = f"read {broken.output}; if an ignored file is missing there, name it in `copy`, or make it in `setup`"
        yield Finding("baseline", "error", f"{broken.verdict} in a fresh worktree", hint)
        return
    yield Finding("baseline", "ok", f"`{test}` passes in a fresh worktree")
    sample = folder / takeover.config.dir / DONE / "doctor" / LOG
    files.replace(
        sample,
        entries.render(
            "results", "en", facts=[("note", "a * sample  of_ours " * 9)], todos=[Line("T1", "x", "x")]
        ).encode(),
    )
    if commands.run(takeover, test, folder, "", port).status != 0:
        message = (
            f"`{test}` fails once {takeover.config.dir} holds an entry of ours, so closing a topic would turn it red"
        )
        yield Finding("test", "error", message, "leave that folder out of your formatter, linter or link check")
    sample.unlink()
    tracked = repository.tracked(takeover.git.at(folder))
    candidates = [path for path in tracked if not _NO_SOURCE.search(path) and not (folder / path).is_symlink()]
    # What the command names is likely the test itself, so it is broken only when there is no other source.
    sources = [path for path in candidates if SOURCE.search(path)]
    sources = [path for path in sources if path not in test] or sources or [p for p in candidates if p not in test]
    for path in (path for path in sources if (folder / path).is_file()):
        files.replace(folder / path, b"}) broken on purpose by `takeover doctor` ('\n")
    if commands.run(takeover, test, folder, "", port).status == 0:
        message = f"`{test}` still passes with {counted(len(sources), 'source file')} of the worktree broken"
        hint = "it tests another copy of the code, or none: look for absolute paths and editable installs"
        yield Finding("test", "error", message, hint)
    else:
        yield Finding("test", "ok", "it fails when the worktree's sources are broken")


def _skills(ws: Workspace) -> list[Finding]:
    found = []
    for state, said, hint in (
        ("missing", "not installed", "run `handoff init`"),
        ("stale", "stale", "run `handoff init`"),
        ("theirs", "edited or stale", "to get this release's, delete them and run `handoff init`"),
    ):
        if names := sorted({copy.path.parent.name for copy in skills.copies(ws.root) if copy.state == state}):
            found.append(Finding("skills", "warning", f"{said}: {listed(names)}", hint))
    return found


def _leftovers(ws: Workspace) -> Iterator[Finding]:
    if lock.owner(ws.home):
        yield Finding("leftovers", "ok", "not looked for, since a takeover is running")
        return
    lanes = {lane.worktree: lane for lane in ws.state.lanes.values()}
    for path, _ in ws.worktrees.all():
        lane = lanes.get(path)
        if lane and lane.phase == "failed":
            hint = f"`{takeover_command('retry', lane.topic)}`, or `{takeover_command('abandon', lane.topic)}`"
            yield Finding("leftovers", "warning", f"the failed lane {lane.topic}, in {path}", hint)
        elif lane and lane.live:
            yield Finding(
                "leftovers", "warning", f"{lane.topic} is {lane.state}, in {path}", "`takeover run` carries on"
            )
        elif lane or (path.parent == ws.lanes_folder and (ws.state.ended or not path.name.startswith(SCRATCH))):
            why = f": {lane.cleaned.kept}" if lane and lane.cleaned else ""
            yield Finding(
                "leftovers", "warning", f"the worktree {path}{why}", "look at it, then `git worktree remove` it"
            )
    held = {found.branch for found in ws.worktrees.all()}
    ours = {name for lane in ws.state.lanes.values() for name in (lane.opened.branch, lane.branch)}
    if names := [name for name in repository.branches(ws.git) if name in ours - held]:
        yield Finding("leftovers", "warning", f"branches of old lanes: {listed(names)}", "delete those you do not need")
    for path in [*ws.common.glob("*.lock"), *ws.common.glob("worktrees/*/*.lock")]:
        yield Finding("leftovers", "warning", f"git's lock file {path}", "if no git command is running, delete it")
