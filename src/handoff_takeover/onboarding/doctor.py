"""`takeover doctor`: is this repository ready to be left alone with a takeover?

Its findings are pairs: the name of a check, and a notice.
"""

from collections.abc import Callable, Iterable, Iterator

from handoff_takeover.agents import roles
from handoff_takeover.commands import targets
from handoff_takeover.core import consent
from handoff_takeover.core.checks import checker
from handoff_takeover.core.checks.checker import CleanWorktree
from handoff_takeover.core.lanes import cleanup
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError, LockedError, WaitingError
from handoff_takeover.git import repository
from handoff_takeover.git.runner import require_version
from handoff_takeover.github import pulls
from handoff_takeover.github.gh import Gh
from handoff_takeover.notice import Notice
from handoff_takeover.onboarding import agent_flags, leftovers, rehearsal, skills
from handoff_takeover.onboarding.trial_commits import BRANCH
from handoff_takeover.phrases import Words, concat, joined, listed, phrase, term
from handoff_takeover.publishers import exposure
from handoff_takeover.report.warnings import about_repository
from handoff_takeover.sandbox import kernel
from handoff_takeover.wiring import hold

# For each state of a skill's copy that is worth a warning: what to call it, and the remedy.
_SKILL_TROUBLES = {
    "missing": (phrase("not installed"), phrase("run `handoff init`")),
    "stale": (phrase("stale"), phrase("run `handoff init`")),
    "theirs": (phrase("edited or stale"), phrase("to get this release's, delete them and run `handoff init`")),
}


def examine(ws: Workspace, ask: consent.Asker, *, yes: bool) -> Iterator[tuple[str, Notice]]:
    yield "git", _attempt(lambda: f"git {require_version()}")
    yield "identity", _attempt(lambda: _identity(ws))
    target = _attempt(lambda: phrase("work lands on {require_target}", require_target=targets.require(ws)))
    yield "target", target
    yield "agent", _attempt(lambda: _agents(ws))
    sandbox = _sandbox()
    yield "sandbox", sandbox
    if not target.is_error and not sandbox.is_error:
        yield from _on_the_target(ws, ask, yes=yes)
    yield from _all_or_ok("skills", _skills(ws), phrase("installed and current"))
    yield from _all_or_ok("leftovers", leftovers.find(ws), term("none"))
    yield from _all_or_ok("docs", _published_logs(ws), phrase("no tool that we know would publish the logs"))


def _attempt(look: Callable[[], Words]) -> Notice:
    try:
        return Notice(look(), level="ok")
    except HandoffError as error:
        return Notice(error.message, error.hint, level="error")


def _all_or_ok(check: str, notices: Iterable[Notice], if_none: Words) -> list[tuple[str, Notice]]:
    found = [(check, notice) for notice in notices]
    return found or [(check, Notice(if_none, level="ok"))]


def _identity(ws: Workspace) -> Words:
    repository.require_identity(ws.git)
    return phrase("git can commit here")


def _sandbox() -> Notice:
    if kernel.is_off():
        return Notice(phrase("agents and checks are unconfined"), phrase("unset HANDOFF_SANDBOX, if you can"))
    try:
        kernel.require()
    except HandoffError as error:
        return error.notice("error")
    return Notice(phrase("a confined command could neither write nor read a decoy"), level="ok")


def _agents(ws: Workspace) -> Words:
    agents = roles.names(ws.config)
    roles.require(agents, ws.config, ws.root)
    if not agents:
        return phrase("none; work goes through `takeover next`")
    return joined(", ", (joined(": ", [term(role), name]) for role, name in agents.items()))


def _on_the_target(ws: Workspace, ask: consent.Asker, *, yes: bool) -> Iterator[tuple[str, Notice]]:
    if ws.target.remote:
        yield "host", _attempt(lambda: _host(ws))
    if not ws.target.tip(ws.target.name()):
        return
    yield from _rehearse(ws, ask, yes=yes)
    for warning in about_repository(ws):
        yield "target", Notice(warning.message, warning.hint)


def _host(ws: Workspace) -> Words:
    remote = ws.target.remote_named(ws.config.remote)
    remote.fetch(ws.target.name())
    pulls.of_branch(Gh(remote), BRANCH)
    return phrase("{name} can be fetched, and `gh` can read its pull requests", name=remote.name)


def _rehearse(ws: Workspace, ask: consent.Asker, *, yes: bool) -> list[tuple[str, Notice]]:
    """All that runs the project's commands or an agent's program. It needs consent, and the run lock."""
    try:
        consent.require(ws, consent.in_config(ws.config, {}), [], ask, yes=yes)
        with hold(ws, ws.target.name()) as takeover, checker.clean_worktree(takeover, alone=True) as worktree:
            try:
                found = list(rehearsal.rehearse(worktree))
                found += [("agent", notice) for notice in agent_flags.try_all(ws, worktree.folder, ask, yes=yes)]
                return found
            finally:
                _clean_up(ws, worktree)
    except (LockedError, WaitingError) as error:
        return [("test", Notice(phrase("not run: {message}", message=error.message), error.hint))]
    except HandoffError as error:
        return [("worktree", Notice(error.message, error.hint, level="error"))]


def _clean_up(ws: Workspace, worktree: CleanWorktree) -> None:
    if ws.worktrees.owns(worktree.folder):
        ws.worktrees.remove(worktree.folder)
    ws.worktrees.delete_branch(BRANCH)
    cleanup.end(ws)


def _skills(ws: Workspace) -> Iterator[Notice]:
    copies = list(skills.copies(ws.root))
    for state, (trouble, hint) in _SKILL_TROUBLES.items():
        names = sorted({copy.path.parent.name for copy in copies if copy.state == state})
        if names:
            yield Notice(joined(": ", [trouble, listed(names)]), hint)


def _published_logs(ws: Workspace) -> Iterator[Notice]:
    errors = exposure.on_disk(ws.git, ws.config.dir)
    for error in errors:
        yield Notice(concat(error.message, phrase(" ({note})", note=error.path)), error.hint, level="error")
    if not errors:
        yield from _uncommitted_exclusions(ws)


def _uncommitted_exclusions(ws: Workspace) -> Iterator[Notice]:
    """Only warnings, since people run `init`, then `doctor`, and then commit."""
    target = ws.target.name()
    tip = ws.target.tip(target)
    if not tip or repository.ignored(ws.git, [f"{ws.config.dir}/"]):  # ignored logs never reach the target
        return
    for notice in exposure.in_tree(ws.git, tip, ws.config.dir):
        message = phrase("on {target}, {message}", target=target, message=notice.message)
        yield Notice(message, phrase("commit {path} there; until then, a run commits no log", path=notice.path))
