"""`takeover doctor`: is this repository ready to be left alone with a takeover?"""

import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from handoff_takeover import processes
from handoff_takeover.agents import roles
from handoff_takeover.agents.protocol import Printed, Request
from handoff_takeover.commands import targets
from handoff_takeover.config import FILE, Role
from handoff_takeover.core import consent, run_lock
from handoff_takeover.core.checks import checker
from handoff_takeover.core.lanes import cleanup
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError, LockedError, WaitingError
from handoff_takeover.git import repository
from handoff_takeover.git.runner import require_version
from handoff_takeover.git.worktrees import is_scratch
from handoff_takeover.github import pulls
from handoff_takeover.github.gh import Gh
from handoff_takeover.onboarding import init, skills
from handoff_takeover.onboarding.rehearsal import BRANCH, Finding, Rehearsal
from handoff_takeover.phrases import Words, concat, joined, listed, phrase, term
from handoff_takeover.report.warnings import about_repository
from handoff_takeover.text import one_line, takeover_command, without_colours
from handoff_takeover.wiring import hold

_NO_PROMPT = re.compile(r"no (input|prompt) provided|input must be provided|must provide a message", re.I)
_COMPLAINT = re.compile(r"^.*(error:|unknown|unrecognized|invalid).*", re.I | re.M)
_STARTS_WITHIN = 60  # seconds


def examine(ws: Workspace, ask: consent.Asker, *, yes: bool) -> list[Finding]:
    found = [
        _attempt("git", lambda: f"git {require_version()}"),
        _attempt("identity", lambda: repository.require_identity(ws.git) or phrase("git can commit here")),  # type: ignore[func-returns-value]
        _attempt("target", lambda: phrase("work lands on {require_target}", require_target=targets.require(ws))),
        _attempt("agent", lambda: _agents(ws)),
    ]
    if ws.target.remote and found[2].level == "ok":
        found.append(_attempt("host", lambda: _host(ws)))
    if found[2].level == "ok" and ws.target.tip(ws.target.name()):
        found += _rehearse(ws, ask, yes=yes)
        found += [Finding("target", "warning", p.message, p.hint) for p in about_repository(ws)]
    found += _skills(ws) or [Finding("skills", "ok", phrase("installed and current"))]
    found += list(_leftovers(ws)) or [Finding("leftovers", "ok", term("none"))]
    published = [
        Finding("docs", "warning", concat(said, f" ({path})"), hint) for path, said, hint in init.publishers(ws)
    ]
    return found + (published or [Finding("docs", "ok", phrase("no docs generator publishes the logs"))])


def _attempt(check: str, look: Callable[[], Words]) -> Finding:
    try:
        return Finding(check, "ok", look())
    except HandoffError as error:
        return Finding(check, "error", error.message, error.hint)


def _host(ws: Workspace) -> Words:
    remote = ws.target.remote_named(ws.config.remote)
    remote.fetch(ws.target.name())
    pulls.of_branch(Gh(ws.root, remote.url()), BRANCH)
    return phrase("{name} can be fetched, and `gh` can read its pull requests", name=remote.name)


def _agents(ws: Workspace) -> Words:
    agents = roles.names(ws.config)
    roles.require(agents, ws.config, ws.root)
    return joined(", ", (concat(term(role), f": {name}") for role, name in agents.items())) or phrase(
        "none; work goes through `takeover next`"
    )


def _rehearse(ws: Workspace, ask: consent.Asker, *, yes: bool) -> list[Finding]:
    hint = phrase('set `test` under [checks] in {file}, or `test = ""` if there is none', file=FILE)
    untested = Finding("test", "warning", phrase("no test command, so each change of code waits for your review"), hint)
    try:
        consent.require(ws, consent.in_config(ws.config, {}), [], ask, yes=yes)
        with hold(ws, ws.target.name()) as takeover, checker.clean_worktree(takeover, alone=True) as worktree:
            try:
                found = [untested] if ws.config.checks.test is None else []
                return [*found, *Rehearsal(worktree).findings(), *_flags(ws, worktree.folder, ask, yes=yes)]
            finally:
                if ws.worktrees.owns(worktree.folder):
                    ws.worktrees.remove(worktree.folder)
                ws.worktrees.delete_branch(BRANCH)
                cleanup.end(takeover.ws)
    except (LockedError, WaitingError) as error:
        return [Finding("test", "warning", phrase("not run: {message}", message=error.message), error.hint)]
    except HandoffError as error:
        return [Finding("worktree", "error", error.message, error.hint)]


def _flags(ws: Workspace, scratch: Path, ask: consent.Asker, *, yes: bool) -> Iterator[Finding]:
    for role, name in roles.names(ws.config).items():
        if name in ws.config.agents or name not in roles.NAMED or not shutil.which(name):
            continue
        try:
            if ws.config.options(role).args:  # they can make a program run anything
                consent.require(ws, consent.of_agents(ws.config, {role: name}), [], ask, yes=yes)
        except WaitingError as error:
            yield Finding(
                "agent",
                "warning",
                phrase("the {role}'s flags were not tried: {message}", role=term(role), message=error.message),
                error.hint,
            )
            continue
        if words := _objection(ws, scratch, role, name):
            hint = phrase(
                "mend `args` under [roles.{role}] in {file}; if they are right, update `{name}`, or log in to it",
                role=role,  # the name of a table, which is never translated
                file=FILE,
                name=name,
            )
            yield Finding(
                "agent",
                "error",
                phrase(
                    "`{name}` does not start with the {role}'s flags: {words}", name=name, role=term(role), words=words
                ),
                hint,
            )


def _objection(ws: Workspace, scratch: Path, role: Role, name: str) -> Words:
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
    said = without_colours(said)
    complaint = _COMPLAINT.search(said)  # it is often lost in a page of usage
    return one_line(complaint[0] if complaint else said, 200) or phrase(
        "it printed nothing, and exited with {status}", status=status
    )


def _skills(ws: Workspace) -> list[Finding]:
    found = []
    for state, said, hint in (
        ("missing", phrase("not installed"), phrase("run `handoff init`")),
        ("stale", phrase("stale"), phrase("run `handoff init`")),
        ("theirs", phrase("edited or stale"), phrase("to get this release's, delete them and run `handoff init`")),
    ):
        if names := sorted({copy.path.parent.name for copy in skills.copies(ws.root) if copy.state == state}):
            found.append(Finding("skills", "warning", concat(said, ": ", listed(names)), hint))
    return found


def _leftovers(ws: Workspace) -> Iterator[Finding]:
    if run_lock.owner(ws.home):
        yield Finding("leftovers", "ok", phrase("not looked for, since a takeover is running"))
        return
    lanes = {lane.worktree: lane for lane in ws.state.lanes.values()}
    for path, _ in ws.worktrees.all():
        lane = lanes.get(path)
        if lane and lane.phase == "failed":
            hint = phrase(
                "`{command}`, or `{command2}`",
                command=takeover_command("retry", lane.topic),
                command2=takeover_command("abandon", lane.topic),
            )
            yield Finding(
                "leftovers", "warning", phrase("the failed lane {topic}, in {path}", topic=lane.topic, path=path), hint
            )
        elif lane and lane.live:
            yield Finding(
                "leftovers",
                "warning",
                phrase("{topic} is {state}, in {path}", topic=lane.topic, state=term(lane.state), path=path),
                phrase("`takeover run` carries on"),
            )
        elif lane or (path.parent == ws.lanes_folder.path and (ws.state.ended or not is_scratch(path))):
            why = concat(": ", lane.cleaned.kept) if lane and lane.cleaned else ""
            yield Finding(
                "leftovers",
                "warning",
                phrase("the worktree {path}{why}", path=path, why=why),
                phrase("look at it, then `git worktree remove` it"),
            )
    held = {found.branch for found in ws.worktrees.all()}
    ours = {name for lane in ws.state.lanes.values() for name in (lane.opened.branch, lane.branch)}
    if names := [name for name in repository.branches(ws.git) if name in ours - held]:
        yield Finding(
            "leftovers",
            "warning",
            phrase("branches of old lanes: {names}", names=listed(names)),
            phrase("delete those you do not need"),
        )
    for path in [*ws.common.glob("*.lock"), *ws.common.glob("worktrees/*/*.lock")]:
        yield Finding(
            "leftovers",
            "warning",
            phrase("git's lock file {path}", path=path),
            phrase("if no git command is running, delete it"),
        )
