"""Whether the project's hooks and signing accept the commits that we make: a change, a closed log and a merge."""

from collections.abc import Iterator

from handoff_takeover import files
from handoff_takeover.core import subjects
from handoff_takeover.core.checks import confined
from handoff_takeover.core.checks.checker import CleanWorktree
from handoff_takeover.core.git_hooks import HookRefused
from handoff_takeover.core.journal.records import first_failure
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.subjects import Subjects
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import merging, target, working_tree
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import DONE, LOG
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, joined, phrase
from handoff_takeover.text import last_words

BRANCH = "handoff-doctor/rehearsal"
_CHANGE = "handoff-doctor.txt"


def make(worktree: CleanWorktree, tip: str) -> Iterator[tuple[str, Notice]]:
    """Each finding, with the name of its check."""
    ws = worktree.takeover.ws
    git = worktree.git
    ours = _accepted_subjects(worktree)
    target.checkout_of(ws.worktrees, worktree.takeover.target)  # raises if a landing could not move the target
    yield from _refused_subjects_of_logs(ws)
    working_tree.start_branch(git, BRANCH, "HEAD")
    log = f"{ws.config.dir}/{DONE}/doctor/{LOG}"
    if refusal := _commit_change(worktree, ours) or _commit_log(worktree, ours, log):
        yield "commits", refusal
        return
    merging.commit_tree(git, f"{BRANCH}^{{tree}}", [tip, BRANCH], subjects.samples(ours.style)[-1])
    message = phrase('hooks and signing accept ours, such as "{style}"', style=ours.line("Land doctor"))
    yield "commits", Notice(message, level="ok")
    git("rm", "--quiet", "--force", _CHANGE)
    yield from _test_beside_log(worktree)
    git("rm", "--quiet", "--force", log)


def _accepted_subjects(worktree: CleanWorktree) -> Subjects:
    """A run asks the `commit-msg` hook in the user's checkout, where nothing may be installed yet."""
    ws = worktree.takeover.ws
    setup = ws.config.checks.setup
    in_checkout = Subjects(ws.git, ws.config, State(), ws.hooks, ws.secrets)
    try:
        in_checkout.require_accepted()
    except HandoffError as error:
        if not setup:
            raise
        Subjects(worktree.git, ws.config, State(), ws.hooks, ws.secrets).require_accepted()
        hint = phrase("it works after `setup`, so run `{setup}` in your own checkout too", setup=setup)
        raise HandoffError(error.message, hint) from None
    return in_checkout


def _refused_subjects_of_logs(ws: Workspace) -> Iterator[tuple[str, Notice]]:
    for topic in ws.planner.plan().topics.values():
        if not topic.log.subject:
            continue
        if why := ws.subjects.refusal(topic.log.subject):
            hint = phrase("correct `commit:` in {path}", path=topic.log.path)
            yield "commits", Notice(why, hint, level="error")


def _commit_change(worktree: CleanWorktree, ours: Subjects) -> Notice | None:
    hint = phrase("have `setup` install what that hook needs, or mend it")
    return _commit(worktree, _CHANGE, "A change.\n", ours.of_work("doctor", "Make a change"), hint)


def _commit_log(worktree: CleanWorktree, ours: Subjects, path: str) -> Notice | None:
    untidy = "a * sample  of_ours " * 9  # a line that a formatter or a linter of Markdown would object to
    text = entries.render("results", "en", facts=[("note", untidy)], todos=[Line("T1", "x", "x")])
    hint = phrase("leave {dir} out of that hook", dir=worktree.takeover.config.dir)
    return _commit(worktree, path, text, ours.line("Close doctor"), hint)


def _commit(worktree: CleanWorktree, path: str, text: str, subject: str, hint: Words) -> Notice | None:
    """If a hook refuses the commit, gives the error, with `hint` as its remedy."""
    files.replace(worktree.folder / path, text.encode())
    working_tree.stage(worktree.git, [path])
    ws = worktree.takeover.ws
    try:
        working_tree.commit(worktree.git, ws.hooks.prepare_commit(worktree.git, subject, port=worktree.site.port))
    except HookRefused as error:
        output = last_words(error.output, 300)
        message = phrase("a hook refuses our commit of {path} in a fresh worktree: {output}", path=path, output=output)
        if cause := confined.explain_output(ws, error.output):
            return Notice(joined("; ", [message, cause.message]), cause.hint, level="error")
        return Notice(message, hint, level="error")
    return None


def _test_beside_log(worktree: CleanWorktree) -> Iterator[tuple[str, Notice]]:
    """`test` often includes a formatter, a linter or a link check that reads every Markdown file."""
    config = worktree.takeover.config
    if first_failure(worktree.run([config.checks.test])):
        message = phrase(
            "`{test}` fails once {dir} holds a closed topic's results, so logs would stay uncommitted",
            test=config.checks.test,
            dir=config.dir,
        )
        yield "test", Notice(message, phrase("leave that folder out of your formatter, linter or link check"))
