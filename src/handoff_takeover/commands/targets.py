"""Settling which branch a command means by the target."""

from pathlib import Path

from handoff_takeover.config import FILE
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError, WaitingError, nearest
from handoff_takeover.git import repository
from handoff_takeover.phrases import Words, phrase


def look_back(ws: Workspace) -> None:
    """For a command that only shows things: speak of the latest takeover's target, unless new work waits."""
    ws.target.chosen = ""
    last_target = ws.state.began.target
    if not ws.state.ended or not last_target or ws.config.target:
        return
    if not _has_new_work(ws) and ws.target.tip(last_target):
        ws.target.chosen = last_target


def require(ws: Workspace, given: str = "") -> str:
    """For a command that is to land work. `given` is the user's `--target`."""
    repository.require_commit(ws.git)
    ws.target.chosen = ""
    target = ws.target.name(given)
    if given and given != target:
        message = phrase("a takeover onto {target} is under way", target=target)
        raise UsageError(message, phrase("let it finish, or `takeover abandon` its lanes"))
    if not target:
        raise UsageError(phrase("HEAD is detached, so there is no branch to land on"), phrase("name one with --target"))
    _require_reachable(ws, target)
    _refuse_checks_of_another_branch(ws)
    if ws.state.ended and not given and not ws.config.target:
        _refuse_unfinished_branch(ws, target)
    ws.target.chosen = target
    return target


def _has_new_work(ws: Workspace) -> bool:
    for name, log in ws.handoffs.logs().open.items():
        is_held = name in ws.state.latest and ws.state.latest[name].awaits_retry
        if not log.draft and not is_held:
            return True
    return False


def _require_reachable(ws: Workspace, target: str) -> None:
    if ws.target.remote_name != ws.config.remote:
        hint: Words = phrase("let it finish with the old [land], or `takeover abandon` its lanes")
        raise UsageError(phrase("[land] in {file} has changed, and a takeover is under way", file=FILE), hint)
    if remote := ws.target.remote:
        remote.url()  # raises if there is no such remote
    elif not repository.tip(ws.git, target):
        hint = nearest(target, repository.branches(ws.git), phrase("name a local branch with --target"))
        raise UsageError(phrase("there is no branch `{target}` to land on", target=target), hint)


def _refuse_checks_of_another_branch(ws: Workspace) -> None:
    """A user who edits the checks means it. One who checks out a branch with other checks hardly does."""
    began = ws.state.began
    if not ws.state.busy or began.checks == ws.config.checks or ws.root != Path(began.checkout):
        return
    if began.branch and repository.current_branch(ws.git) != began.branch:
        message = phrase(
            "the takeover began on {branch}, and what is checked out now has other [checks] in {file}",
            branch=began.branch,
            file=FILE,
        )
        hint = phrase("switch back to {branch}, then run the same command again", branch=began.branch)
        raise WaitingError(message, hint)


def _refuse_unfinished_branch(ws: Workspace, target: str) -> None:
    """If a log names the branch that is checked out as its started work, that is hardly where it is to land."""
    topics = ws.planner.plan().topics.values()
    names = [topic.name for topic in topics if topic.log.branch == target and topic.status not in ("finished", "draft")]
    if not names:
        return
    default = repository.default_branch(ws.git)
    if default not in (target, ""):
        message = phrase(
            "{name} names {target}, the branch checked out, as unfinished work", name=names[0], target=target
        )
        hint = phrase("say where work lands: --target {default}, or --target {target}", default=default, target=target)
        raise UsageError(message, hint)
