"""What a person would want to know of the repository and its logs, though nothing waits for it."""

from collections.abc import Iterator
from pathlib import Path

from handoff_takeover.config import FILE, NOBODY
from handoff_takeover.core import handoffs_checkout
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import repository
from handoff_takeover.git.runner import Git, literal
from handoff_takeover.git.worktrees import is_scratch
from handoff_takeover.logs.folder import Folder
from handoff_takeover.logs.model import DONE, LOG, Log
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, counted, listed, phrase
from handoff_takeover.planning.plan import Plan, archive_warnings
from handoff_takeover.text import command_line, toml_string


def about_repository(ws: Workspace) -> Iterator[Notice]:
    snapshot = ws.planner.snapshot()
    plan = snapshot.plan
    yield from archive_warnings(plan, ws.planner.logs().done)
    yield from lost_logs(ws, plan)
    yield from flat_files(ws.handoffs)
    yield from logs_elsewhere(ws, plan)
    yield from _unscouted(ws, plan)
    yield from _copies(ws)
    yield from _older_than_the_history(ws, plan)
    yield from _behind_upstream(ws, snapshot.target)
    yield from _in_other_worktrees(ws, plan)


def lost_logs(ws: Workspace, plan: Plan) -> Iterator[Notice]:
    """A log that was never committed before we closed it has one copy, and a reset takes that away."""
    gone = {
        topic: (commit, name)
        for topic, (commit, name) in ws.state.committed_logs.items()
        if topic not in plan.topics and name not in plan.done
    }
    places = ws.landings.find(ws.state.began.target or ws.target.name(), [commit for commit, _ in gone.values()])
    for topic, (commit, name) in gone.items():
        if not places[commit]:
            folder = ws.handoffs.place_of(topic, name)
            restore = command_line("git", "restore", f"--source={commit[:12]}", "--", folder)
            message = phrase("its log is gone; the commit {commit} holds it", commit=commit[:12])
            yield Notice(message, phrase("`{restore}` brings it back", restore=restore), topic)


def flat_files(handoffs: Folder) -> Iterator[Notice]:
    for path, name in handoffs.flat_files().items():
        hint = phrase("to make it one: {command}", command=_import_command(path, name))
        yield Notice(phrase("this file is no handoff: a topic is a folder with a log.md"), hint, path=path, line=1)


def logs_elsewhere(ws: Workspace, plan: Plan) -> Iterator[Notice]:
    """Handoffs that we would not find: in another folder, or left off the disk by a sparse checkout."""
    is_sparse = (ws.worktrees.here.private / "info/sparse-checkout").exists()
    if plan.topics and not is_sparse:
        return
    for folder in _folders_with_logs(ws):
        if is_sparse and not any((ws.root / folder).glob(f"*/{LOG}")):
            hint = phrase("bring them in: {command}", command=command_line("git", "sparse-checkout", "add", folder))
            yield Notice(phrase("the handoffs in {folder} are outside your sparse checkout", folder=folder), hint)
        elif folder != ws.config.dir and not plan.topics and not plan.done:
            message = phrase("there are handoffs in {folder}, but we look in {dir}", folder=folder, dir=ws.config.dir)
            hint = phrase("put `dir = {folder}` at the top of {file}", folder=toml_string(folder), file=FILE)
            yield Notice(message, hint)


def _folders_with_logs(ws: Workspace) -> list[str]:
    specs = [f":(top,glob)**/handoffs/*/{LOG}", f":(top,glob){ws.config.dir}/*/{LOG}"]
    logs = ws.git.names("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *specs)
    return list(dict.fromkeys(path.rsplit("/", 2)[0] for path in logs))


def _unscouted(ws: Workspace, plan: Plan) -> Iterator[Notice]:
    if ws.config.run.scout != NOBODY:
        return
    for topic in plan.topics.values():
        log = topic.log
        if log.written > 1 and not (log.doubts or log.was_restated or ws.state.scouts.is_read(log)):
            message = phrase(
                "it has {written} entries, and no scout reads whether a later one takes something back in prose",
                written=log.written,
            )
            yield _about_log(log, message, phrase("check that its todos in `takeover plan --json` are right"))


def _copies(ws: Workspace) -> Iterator[Notice]:
    """Open logs that are done on the target. A pull takes a tracked one away, unless it has uncommitted entries."""
    for log, twin in ws.planner.known_logs().copies:
        if log.digest != twin.digest:
            message = phrase("it is done, and this copy was edited after {path}", path=twin.path)
            yield _about_log(log, message, phrase("add a todo to have more built"))
        elif (ws.root / twin.path).exists():
            yield _about_log(
                log, phrase("this is a copy of {path}, which is done", path=twin.path), phrase("delete it")
            )
        elif ws.target.remote and log.text.strip() in twin.text and _has_uncommitted_edits(ws.git, log.path):
            message = phrase("its uncommitted entries would stop `git pull`, and {path} has them all", path=twin.path)
            discard = command_line("git", "checkout", "HEAD", "--", log.path)
            yield _about_log(log, message, phrase("before you pull, run `{command}`", command=discard))


def _has_uncommitted_edits(git: Git, path: str) -> bool:
    return bool(git("diff", "--name-only", "HEAD", "--", literal(path)))


def _older_than_the_history(ws: Workspace, plan: Plan) -> Iterator[Notice]:
    """If a todo has landed without its log, only a commit says so, and a shallow clone may lack that commit."""
    ready = {topic.log.path: name for name, topic in plan.topics.items() if topic.status == "ready"}
    if not ready or not (ws.common / "shallow").exists():
        return
    oldest_commits = ws.git("rev-list", "--max-parents=0", "HEAD").split()
    topics = {ready[path] for commit in oldest_commits for path in repository.existing(ws.git, commit, ready)}
    if topics:
        message = phrase(
            "this clone is shallow, so it cannot tell whether older commits have landed {topics}",
            topics=listed(sorted(topics)),
        )
        yield Notice(message, phrase("run `git fetch --unshallow`, so that nothing is built twice"))


def _behind_upstream(ws: Workspace, target: str) -> Iterator[Notice]:
    if not target or ws.target.remote:
        return
    if behind := repository.behind_upstream(ws.git, target):
        message = phrase("{target} is {commits} behind its upstream", target=target, commits=counted(behind, "commit"))
        yield Notice(message, phrase("pull first, so that work is tested against those commits"))


def _in_other_worktrees(ws: Workspace, plan: Plan) -> Iterator[Notice]:
    others = _worktrees_of_the_user(ws)
    checkout = handoffs_checkout.find(ws) if others else ws.root
    if checkout == ws.root:
        for worktree in others:
            yield from only_in(ws, plan, worktree)
    elif any(only_in(ws, plan, checkout)):
        message = phrase("this is a linked worktree, and handoffs go to your checkout, {path}", path=checkout)
        yield Notice(message, phrase("take them over there: {command}", command=command_line("cd", str(checkout))))


def only_in(ws: Workspace, plan: Plan, worktree: Path) -> Iterator[Notice]:
    """The handoffs that somebody has written there without `handoff new`, or has kept there with `--here`."""
    message = phrase("this handoff exists only in the worktree {path}", path=worktree)
    for log in sorted((worktree / ws.config.dir).glob(f"*/{LOG}")):
        name = log.parent.name
        if name == DONE or name in plan.topics or name in plan.done:
            continue
        # From inside that worktree, so that the topic's lane starts from what is committed there.
        command = f"{command_line('cd', str(worktree))} && {_import_command(f'{ws.config.dir}/{name}', name)}"
        yield Notice(message, phrase("to have it taken over: {command}", command=command), name, path=str(log), line=1)


def _import_command(path: str, topic: str) -> str:
    end_of_options = ["--"] if topic.startswith("-") else []
    return command_line("handoff", "new", "--from", path, *end_of_options, topic)


def _worktrees_of_the_user(ws: Workspace) -> list[Path]:
    """Besides their checkout."""
    if not (ws.common / "worktrees").is_dir():
        return []
    known = {ws.root, *(lane.worktree for lane in ws.journal.lanes())}
    return [path for path, _ in ws.worktrees.all() if path not in known and not is_scratch(path)]


def _about_log(log: Log, message: Words, hint: Words) -> Notice:
    return Notice(message, hint, log.topic, path=log.path, line=1)
