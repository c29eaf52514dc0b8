"""What a person would want to know, though nothing waits for it. Each warning goes when it stops being true."""

from collections import defaultdict
from collections.abc import Iterator

from handoff_takeover.config import FILE, NOBODY
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.lanes import checkout_watch
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import repository
from handoff_takeover.git.runner import literal
from handoff_takeover.git.worktrees import is_scratch
from handoff_takeover.language import tr
from handoff_takeover.logs.model import DONE, LOG, Problem
from handoff_takeover.planning.plan import Plan, about_done
from handoff_takeover.text import command_line, counted, listed, one_line, toml_string


def about_repository(ws: Workspace) -> Iterator[Problem]:
    plan, target, _, _ = ws.look()
    yield from about_done(plan, ws.logs().done)
    yield from lost_logs(ws, plan)
    yield from flat_files(ws)
    yield from logs_elsewhere(ws, plan)
    yield from _unscouted(ws, plan)
    yield from _copies(ws)
    yield from _older_than_the_history(ws, plan)
    if target and not ws.remote and (behind := repository.behind_upstream(ws.git, target)):
        message = tr("{target} is {commits} behind its upstream", target=target, commits=counted(behind, "commit"))
        yield Problem("", "warning", message, hint=tr("pull first, so that work is tested against those commits"))
    if not (ws.common / "worktrees").is_dir():
        return
    ours = {lane.worktree for lane in ws.lanes()} | {ws.root}
    for other in ws.worktrees.all():
        if other.path not in ours and not is_scratch(other.path):
            for log in sorted((other.path / ws.config.dir).glob(f"*/{LOG}")):
                if (name := log.parent.name) != DONE and name not in plan.topics and name not in plan.done:
                    hint = tr("move its folder into {path} to have it taken over", path=ws.folder.path)
                    yield Problem(
                        name,
                        "warning",
                        tr("this handoff exists only in the worktree {path}", path=other.path),
                        str(log),
                        1,
                        hint,
                    )


def _copies(ws: Workspace) -> Iterator[Problem]:
    """Open logs that are done on the target. A pull takes a tracked one away, unless it has uncommitted entries."""
    for log, twin in ws.seen().copies:
        if log.digest != twin.digest:
            message, hint = (
                tr("it is done, and this copy was edited after {path}", path=twin.path),
                tr("add a todo to have more built"),
            )
            yield Problem(log.topic, "warning", message, log.path, 1, hint)
        elif (ws.root / twin.path).exists():
            yield Problem(
                log.topic,
                "warning",
                tr("this is a copy of {path}, which is done", path=twin.path),
                log.path,
                1,
                tr("delete it"),
            )
        elif (
            ws.remote
            and log.text.strip() in twin.text
            and ws.git("diff", "--name-only", "HEAD", "--", literal(log.path))
        ):
            message = tr("its uncommitted entries would stop `git pull`, and {path} has them all", path=twin.path)
            hint = tr(
                "before you pull, run `{command}`", command=command_line("git", "checkout", "HEAD", "--", log.path)
            )
            yield Problem(log.topic, "warning", message, log.path, 1, hint)


def _older_than_the_history(ws: Workspace, plan: Plan) -> Iterator[Problem]:
    """If a todo has landed without its log, only a commit says so, and a shallow clone may lack that commit."""
    if not (ws.common / "shallow").exists():
        return
    ready = {topic.log.path: name for name, topic in plan.topics.items() if topic.status == "ready"}
    oldest = ws.git("rev-list", "--max-parents=0", "HEAD").split() if ready else []
    if topics := {ready[path] for commit in oldest for path in repository.existing(ws.git, commit, ready)}:
        message = tr(
            "this clone is shallow, so it cannot tell whether older commits have landed {topics}",
            topics=listed(sorted(topics)),
        )
        yield Problem("", "warning", message, hint=tr("run `git fetch --unshallow`, so that nothing is built twice"))


def flat_files(ws: Workspace) -> Iterator[Problem]:
    for path, name in ws.folder.flat_files().items():
        hint = tr(
            "to make it one: {command}",
            command=command_line("handoff", "new", "--from", path, *["--"] * name.startswith("-"), name),
        )
        yield Problem("", "warning", tr("this file is no handoff: a topic is a folder with a log.md"), path, 1, hint)


def logs_elsewhere(ws: Workspace, plan: Plan) -> Iterator[Problem]:
    """Handoffs that we would not find: in another folder, or left off the disk by a sparse checkout."""
    is_sparse = (ws.worktrees.here.private / "info/sparse-checkout").exists()
    if plan.topics and not is_sparse:
        return
    specs = [f":(top,glob)**/handoffs/*/{LOG}", f":(top,glob){ws.config.dir}/*/{LOG}"]
    found = ws.git.names("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *specs)
    for folder in dict.fromkeys(
        path.rsplit("/", 2)[0] for path in found if not (ws.root / path).exists() or not plan.topics
    ):
        if is_sparse and not any((ws.root / folder).glob(f"*/{LOG}")):
            hint = tr("bring them in: {command}", command=command_line("git", "sparse-checkout", "add", folder))
            yield Problem(
                "", "warning", tr("the handoffs in {folder} are outside your sparse checkout", folder=folder), hint=hint
            )
        elif folder != ws.config.dir and not (plan.topics or plan.done):
            message = tr("there are handoffs in {folder}, but we look in {dir}", folder=folder, dir=ws.config.dir)
            yield Problem(
                "",
                "warning",
                message,
                hint=tr("put `dir = {folder}` at the top of {file}", folder=toml_string(folder), file=FILE),
            )


def _unscouted(ws: Workspace, plan: Plan) -> Iterator[Problem]:
    for log in (topic.log for topic in plan.topics.values() if ws.config.run.scout == NOBODY):
        if log.written > 1 and not (log.doubts or log.was_restated or ws.state.is_read(log)):
            message = tr(
                "it has {written} entries, and no scout reads whether a later one takes something back in prose",
                written=log.written,
            )
            yield Problem(
                log.topic,
                "warning",
                message,
                log.path,
                1,
                tr("check that its todos in `takeover plan --json` are right"),
            )


def lost_logs(ws: Workspace, plan: Plan) -> Iterator[Problem]:
    """A log that was never committed before we closed it has one copy, and a reset takes that away."""
    gone = {
        topic: place
        for topic, place in ws.state.committed_logs.items()
        if topic not in plan.topics and place[1] not in plan.done
    }
    found = ws.standing.find(ws.state.began.target or ws.target(), [commit for commit, _ in gone.values()])
    for topic, (commit, name) in gone.items():
        if not found[commit]:
            folder = f"{ws.config.dir}/{DONE}/{name}" if name else f"{ws.config.dir}/{topic}"
            restore = command_line("git", "restore", f"--source={commit[:12]}", "--", folder)
            yield Problem(
                topic,
                "warning",
                tr("its log is gone; the commit {commit} holds it", commit=commit[:12]),
                hint=tr("`{restore}` brings it back", restore=restore),
            )


def about_takeover(ws: Workspace, lanes: list[Lane]) -> Iterator[Problem]:
    """What the latest takeover has noticed about these lanes, and beside them."""
    state, topics = ws.state, {lane.topic for lane in lanes}
    recent = state.history[state.first :]
    for event in (event for event in recent if isinstance(event, e.Noted)):
        if not (about := state.lane_of(event)) or about.topic in topics:
            yield Problem(about.topic if about else "", "warning", event.message, hint=event.hint)
    yield from _flaky(ws, state.since_last_ending, topics)
    yield from _about_checkout(
        ws, [event for event in state.since_last_ending if isinstance(event, e.Closed) and event.uncommitted]
    )
    for lane in lanes:
        if lane.cleaned and lane.cleaned.kept and lane.worktree.exists():
            message = tr("its worktree {worktree} is kept: {kept}", worktree=lane.worktree, kept=lane.cleaned.kept)
            yield Problem(lane.topic, "warning", message, hint=tr("look at it, then `git worktree remove` it"))
    contested: dict[str, set[str]] = defaultdict(set)
    for pair, paths in state.predicted_conflicts.items():
        for path in paths if all(state.lanes[number].can_still_conflict for number in pair) else ():
            contested[path] |= {state.lanes[number].topic for number in pair}
    for rivals in dict.fromkeys(tuple(sorted(names)) for names in contested.values() if names & topics):
        paths = [path for path, names in contested.items() if names == set(rivals)]
        message = tr(
            "its changes would conflict with those of {rivals} in {paths}",
            rivals=listed(rivals[1:], 8),
            paths=listed(paths),
        )
        yield Problem(rivals[0], "warning", message, hint=tr("each that lands later resolves it, one at a time"))


def _flaky(ws: Workspace, recent: list[e.Event], topics: set[str]) -> Iterator[Problem]:
    """One line for each command, however many lanes have met it."""
    latest = {}
    for event in recent:
        lane = ws.state.lane_of(event)
        if isinstance(event, e.Flaked) and (not lane or lane.topic in topics):
            hint = tr(
                "read {output}; if checks share a port or a database, set `jobs = 1` under [checks]",
                output=event.output,
            )
            latest[event.command] = Problem(lane.topic if lane else "", "warning", flakiness(event), hint=hint)
    return iter(latest.values())


def flakiness(event: e.Flaked) -> str:
    return tr("`{command}` is flaky: it failed, and then passed on the same code", command=one_line(event.command, 120))


def _about_checkout(ws: Workspace, uncommitted: list[e.Closed]) -> Iterator[Problem]:
    changes = ws.state.checkout_changes
    dirty = {path for _, path in repository.dirty(ws.git, ignored=True)} if uncommitted or changes.paths else set()
    by_reason = defaultdict(list)
    for closed in uncommitted:
        folder = closed.folder or ws.config.dir
        if any(repository.inside(path, folder) or repository.inside(folder, path.rstrip("/")) for path in dirty):
            by_reason[closed.uncommitted].append(closed)
    for why, group in by_reason.items():
        folders = listed(sorted({closed.folder or ws.config.dir for closed in group}))
        hint = tr("they are in {folders}; commit only what belongs in git", folders=folders)
        if output := group[-1].output:
            hint = tr(
                "read {output}; format {folders} and commit them, or leave their folder out of that check",
                output=output,
                folders=folders,
            )
        yield Problem(
            "", "warning", tr("results and moves are uncommitted: {why_uncommitted}", why_uncommitted=why), hint=hint
        )
    commits = {name: paths for name, paths in changes.commits.items() if repository.contains(ws.git, "HEAD", name)}
    if found := checkout_watch.described(e.CheckoutChanged([path for path in changes.paths if path in dirty], commits)):
        yield Problem("", "warning", found, hint=tr("if that was not you, look at it; nothing was reverted"))
