"""`takeover doctor`: is this repository ready to be left alone with a takeover?"""

import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from handoff_takeover import processes
from handoff_takeover.agents import roles
from handoff_takeover.agents.protocol import Printed, Request
from handoff_takeover.config import FILE, Role
from handoff_takeover.engine import consent, lock
from handoff_takeover.engine.checks import checker
from handoff_takeover.engine.context import hold
from handoff_takeover.engine.lanes import cleanup
from handoff_takeover.engine.reporting.warnings import about_repository
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import HandoffError, LockedError, WaitingError
from handoff_takeover.git import repository
from handoff_takeover.git.runner import require_version
from handoff_takeover.git.worktrees import is_scratch
from handoff_takeover.host import pulls
from handoff_takeover.host.gh import Gh
from handoff_takeover.language import term, tr
from handoff_takeover.project import init, skills
from handoff_takeover.project.rehearsal import BRANCH, Finding, Rehearsal
from handoff_takeover.text import listed, one_line, takeover_command

_NO_PROMPT = re.compile(r"no (input|prompt) provided|input must be provided|must provide a message", re.I)
_COMPLAINT = re.compile(r"^.*(error:|unknown|unrecognized|invalid).*", re.I | re.M)
_STARTS_WITHIN = 60  # seconds


def examine(ws: Workspace, ask: consent.Asker, *, yes: bool) -> list[Finding]:
    found = [
        _attempt("git", lambda: f"git {require_version()}"),
        _attempt("identity", lambda: repository.require_identity(ws.git) or tr("git can commit here")),  # type: ignore[func-returns-value]
        _attempt("target", lambda: tr("work lands on {require_target}", require_target=ws.require_target())),
        _attempt("agent", lambda: _agents(ws)),
    ]
    if ws.remote and found[2].level == "ok":
        found.append(_attempt("host", lambda: _host(ws)))
    if found[2].level == "ok" and ws.standing.tip(ws.target()):
        found += _rehearse(ws, ask, yes=yes)
        found += [Finding("target", "warning", p.message, p.hint) for p in about_repository(ws)]
    found += _skills(ws) or [Finding("skills", "ok", tr("installed and current"))]
    found += list(_leftovers(ws)) or [Finding("leftovers", "ok", term("none"))]
    published = [Finding("docs", "warning", f"{said} ({path})", hint) for path, said, hint in init.publishers(ws)]
    return found + (published or [Finding("docs", "ok", tr("no docs generator publishes the logs"))])


def _attempt(check: str, look: Callable[[], str]) -> Finding:
    try:
        return Finding(check, "ok", look())
    except HandoffError as error:
        return Finding(check, "error", error.message, error.hint)


def _host(ws: Workspace) -> str:
    remote = ws.remote_named(ws.config.remote)
    remote.fetch(ws.target())
    pulls.of_branch(Gh(ws.root, remote.url()), BRANCH)
    return tr("{name} can be fetched, and `gh` can read its pull requests", name=remote.name)


def _agents(ws: Workspace) -> str:
    agents = roles.names(ws.config)
    roles.require(agents, ws.config, ws.root)
    return ", ".join(f"{term(role)}: {name}" for role, name in agents.items()) or tr(
        "none; work goes through `takeover next`"
    )


def _rehearse(ws: Workspace, ask: consent.Asker, *, yes: bool) -> list[Finding]:
    hint = tr('set `test` under [checks] in {file}, or `test = ""` if there is none', file=FILE)
    untested = Finding("test", "warning", tr("no test command, so each change of code waits for your review"), hint)
    try:
        consent.require(ws.home, consent.in_config(ws.config, {}), [], ask, yes=yes)
        with hold(ws, ws.target()) as takeover, checker.clean_worktree(takeover, alone=True) as worktree:
            try:
                found = [untested] if ws.config.checks.test is None else []
                return [*found, *Rehearsal(worktree).findings(), *_flags(ws, worktree.folder, ask, yes=yes)]
            finally:
                if ws.worktrees.owns(worktree.folder):
                    ws.worktrees.remove(worktree.folder)
                ws.worktrees.delete_branch(BRANCH)
                cleanup.end(takeover.ws)
    except (LockedError, WaitingError) as error:
        return [Finding("test", "warning", tr("not run: {message}", message=error.message), error.hint)]
    except HandoffError as error:
        return [Finding("worktree", "error", error.message, error.hint)]


def _flags(ws: Workspace, scratch: Path, ask: consent.Asker, *, yes: bool) -> Iterator[Finding]:
    for role, name in roles.names(ws.config).items():
        if name in ws.config.agents or name not in roles.NAMED or not shutil.which(name):
            continue
        try:
            if ws.config.options(role).args:  # they can make a program run anything
                consent.require(ws.home, consent.of_agents(ws.config, {role: name}), [], ask, yes=yes)
        except WaitingError as error:
            yield Finding(
                "agent",
                "warning",
                tr("the {role}'s flags were not tried: {message}", role=term(role), message=error.message),
                error.hint,
            )
            continue
        if words := _objection(ws, scratch, role, name):
            hint = tr(
                "mend `args` under [roles.{role}] in {file}; if they are right, update `{name}`, or log in to it",
                role=term(role),
                file=FILE,
                name=name,
            )
            yield Finding(
                "agent",
                "error",
                tr("`{name}` does not start with the {role}'s flags: {words}", name=name, role=term(role), words=words),
                hint,
            )


def _objection(ws: Workspace, scratch: Path, role: Role, name: str) -> str:
    """With no prompt, a program checks its flags and stops short of the model. With `--help` it checks nothing."""
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        options, budget = ws.config.options(role), ws.config.run.budget_usd
        request = Request(role=role, name=f"<{role}>doctor", shared=folder, options=options, budget=budget)
        launch, printed = roles.NAMED[name].launch(request), Printed(0, folder / "stdout", folder / "stderr")
        status = processes.run(
            launch.argv,
            tree=processes.Tree.new(),
            cwd=scratch if scratch.exists() else folder,  # `args` may name a file of the project
            env=processes.environment() | launch.env,
            output=printed.stdout,
            errors=printed.stderr,
            timeout=_STARTS_WITHIN,
        )
        said = "\n".join(path.read_text(errors="replace") for path in (printed.stderr, printed.stdout))
    if not status or _NO_PROMPT.search(said):  # a slow start is no objection
        return ""
    said = re.sub(r"\x1b\[[\d;]*m", "", said)
    complaint = _COMPLAINT.search(said)  # it is often lost in a page of usage
    return one_line(complaint[0] if complaint else said, 200) or tr(
        "it printed nothing, and exited with {status}", status=status
    )


def _skills(ws: Workspace) -> list[Finding]:
    found = []
    for state, said, hint in (
        ("missing", tr("not installed"), tr("run `handoff init`")),
        ("stale", tr("stale"), tr("run `handoff init`")),
        ("theirs", tr("edited or stale"), tr("to get this release's, delete them and run `handoff init`")),
    ):
        if names := sorted({copy.path.parent.name for copy in skills.copies(ws.root) if copy.state == state}):
            found.append(Finding("skills", "warning", f"{said}: {listed(names)}", hint))
    return found


def _leftovers(ws: Workspace) -> Iterator[Finding]:
    if lock.owner(ws.home):
        yield Finding("leftovers", "ok", tr("not looked for, since a takeover is running"))
        return
    lanes = {lane.worktree: lane for lane in ws.state.lanes.values()}
    for path, _ in ws.worktrees.all():
        lane = lanes.get(path)
        if lane and lane.phase == "failed":
            hint = tr(
                "`{command}`, or `{command2}`",
                command=takeover_command("retry", lane.topic),
                command2=takeover_command("abandon", lane.topic),
            )
            yield Finding(
                "leftovers", "warning", tr("the failed lane {topic}, in {path}", topic=lane.topic, path=path), hint
            )
        elif lane and lane.live:
            yield Finding(
                "leftovers",
                "warning",
                tr("{topic} is {state}, in {path}", topic=lane.topic, state=term(lane.state), path=path),
                tr("`takeover run` carries on"),
            )
        elif lane or (path.parent == ws.lanes_folder and (ws.state.ended or not is_scratch(path))):
            why = f": {lane.cleaned.kept}" if lane and lane.cleaned else ""
            yield Finding(
                "leftovers",
                "warning",
                tr("the worktree {path}{why}", path=path, why=why),
                tr("look at it, then `git worktree remove` it"),
            )
    held = {found.branch for found in ws.worktrees.all()}
    ours = {name for lane in ws.state.lanes.values() for name in (lane.opened.branch, lane.branch)}
    if names := [name for name in repository.branches(ws.git) if name in ours - held]:
        yield Finding(
            "leftovers",
            "warning",
            tr("branches of old lanes: {names}", names=listed(names)),
            tr("delete those you do not need"),
        )
    for path in [*ws.common.glob("*.lock"), *ws.common.glob("worktrees/*/*.lock")]:
        yield Finding(
            "leftovers",
            "warning",
            tr("git's lock file {path}", path=path),
            tr("if no git command is running, delete it"),
        )
