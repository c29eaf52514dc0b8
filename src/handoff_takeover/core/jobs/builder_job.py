"""Posting a builder's job, which begins a round of its lane."""

from collections.abc import Sequence
from typing import NamedTuple

from handoff_takeover.agents.replies import BuilderReply
from handoff_takeover.core.jobs import briefs, job_files
from handoff_takeover.core.jobs.job_files import FOLLOW_UP
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import LANDED
from handoff_takeover.core.journal.records import AssignedTodo, Job
from handoff_takeover.core.journal.store import Journal
from handoff_takeover.core.lanes import round_start, setup_edits, sync, trial_merge
from handoff_takeover.core.lanes.worktree import ensure_worktree
from handoff_takeover.core.schedule import unheard
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import repository
from handoff_takeover.logs.model import Todo
from handoff_takeover.phrases import Words
from handoff_takeover.planning import globs
from handoff_takeover.planning.plan import Plan, Topic

_MOST_NEIGHBOURS = 20  # open ones, and as many that have landed
_MAY_NEED_NO_BUILDER = ("rewound", "pushed", "joint", "conflict")


class Neighbour(NamedTuple):
    """Another topic that touches the same files."""

    topic: str
    paths: list[str]
    todos: Sequence[Todo | AssignedTodo]
    said: dict[str, str]
    landed: bool


def post(takeover: Takeover, lane: Lane, plan: Plan) -> None:
    """`plan` is the one in which the scheduler checked consent. A newer one could hold a check that has none."""
    ws = takeover.ws
    ensure_worktree(takeover, lane)
    if lane.is_behind:
        sync.catch_up(takeover, lane)
    topic = plan.topics[lane.topic]
    if _has_nothing_to_build(ws, lane, topic):
        round_start.remember(ws, lane)
        same_reply = BuilderReply(list(lane.work.results.values()))
        takeover.record(*takeover.beginning(), e.Built(same_reply, lane.work.built.trouble, lane=lane.number))
        return
    job = _new_job(ws, lane, topic)
    with ws.mail.delivering(lane.topic, lane.work.unheard) as mail:
        job.mail = list(mail)
        _write_briefs(takeover, lane, plan, job, list(mail.values()))
        round_start.remember(ws, lane)
        takeover.record(*takeover.beginning(), e.Posted(job, lane=lane.number))


def _has_nothing_to_build(ws: Workspace, lane: Lane, topic: Topic) -> bool:
    """Whether it came back only to be brought up to other commits, and that has left nothing to decide."""
    if not lane.returns or lane.returns[-1].cause not in _MAY_NEED_NO_BUILDER or lane.work.unheard:
        return False
    if _overtaken(lane) or unheard.changes(lane, topic) or ws.mail.has_word_from_person(lane.topic):
        return False
    return bool(lane.work.claimed) and not lane.files.conflicts and not lane.is_behind


def _overtaken(lane: Lane) -> dict[str, list[str]]:
    """What the target has added to the lane's sequences since its builder was last briefed."""
    found: dict[str, list[str]] = {}
    for event in lane.this_round:
        if isinstance(event, e.Synced):
            found |= event.overtaken
    return found


def _new_job(ws: Workspace, lane: Lane, topic: Topic) -> Job:
    job = job_files.new_lane_job(ws, "builder", lane, lane.worktree)
    job.todos = list(map(_assigned, topic.workable))
    job.answers = [question.id for question in topic.log.questions if question.answer]
    job.answers += [decision.id for decision in topic.log.decisions if decision.is_told]
    job.decided = topic.log.decided
    return job


def _assigned(todo: Todo) -> AssignedTodo:
    return AssignedTodo(
        todo.id, todo.text, todo.fingerprint, todo.files, todo.avoid, todo.accept, todo.checks, todo.shows
    )


def _write_briefs(takeover: Takeover, lane: Lane, plan: Plan, job: Job, mail: list[str]) -> None:
    ws = takeover.ws
    topic = plan.topics[lane.topic]
    overtaken = _overtaken(lane)
    others = _lanes_it_clashes_with(takeover, lane, [*lane.files.conflicts, *overtaken])
    in_both = {
        "lane": lane,
        "log": topic.log,
        "todos": topic.workable,
        "left_out": _left_out(plan, topic),
        "others": others,
        "overtaken": overtaken,
        "mail": mail,
    }
    briefs.write(
        takeover,
        job,
        "builder",
        **in_both,
        rewritten=[path for path in topic.files if setup_edits.has_edited(ws, lane, path)],
        sequences=sorted(ws.sequences.at(lane.base).added_to_by(topic.files).difference(overtaken)),
        neighbours=_open_neighbours(plan, topic) + _landed_neighbours(ws.journal, plan, topic, others),
        predecessors=takeover.memory.predecessors(ws, plan, topic.log),
        rest_of_log=briefs.rest_of_log(topic.log, topic.workable),
        attachments=briefs.attachments(ws, job, topic.log),
        remembered=takeover.memory.earlier_decisions(ws, lane, [*topic.files, *lane.changed_paths]),
        moved_on=takeover.memory.commits_since_handoff(ws, lane, topic),
    )
    if _knows_the_log(lane, job):
        briefs.write(takeover, job, "follow-up", FOLLOW_UP, **in_both)


def _lanes_it_clashes_with(takeover: Takeover, lane: Lane, places: list[str]) -> list[Lane]:
    """More may have landed in these places while it waited for this round."""
    numbers = list(lane.returns[-1].others) if lane.returns else []
    if places and lane.head:
        old_base = repository.merge_base(takeover.git, lane.head, lane.base)
        numbers += trial_merge.landed_in(takeover, old_base, lane.base, places)[1]
    return [takeover.state.lanes[number] for number in dict.fromkeys(numbers)]


def _knows_the_log(lane: Lane, job: Job) -> bool:
    """A conversation that goes on knows the log as it was. If that has changed, it gets the whole brief again.

    So it does after a round that was cut short, since its builder may never have read that round's brief.
    """
    if not lane.returns or lane.returns[-1].cause == "outdated" or lane.work.unheard:
        return False
    return list(lane.work.todos.values()) == job.todos and lane.work.decided == job.decided


def _left_out(plan: Plan, topic: Topic) -> list[tuple[Todo, list[Words]]]:
    """The topic's other todos, each with the open questions that it waits for."""
    found = []
    for todo in topic.log.todos:
        if todo not in topic.workable:
            found.append((todo, [ask.text for ask in plan.questions if f"{topic.name}#{todo.id}" in ask.blocks]))
    return found


def _open_neighbours(plan: Plan, topic: Topic) -> list[Neighbour]:
    names = {name for overlap in plan.overlaps if topic.name in overlap.topics for name in overlap.topics}
    found = []
    for name in sorted(names - {topic.name})[:_MOST_NEIGHBOURS]:
        other = plan.topics[name]
        if paths := _shared_paths(other.files, topic):
            todos = [todo for todo in other.log.todos if todo.state == "open"]
            found.append(Neighbour(name, paths, todos, {}, landed=False))
    return found


def _landed_neighbours(journal: Journal, plan: Plan, topic: Topic, known: list[Lane]) -> list[Neighbour]:
    """Those that have landed in this takeover, and are on the target still. The brief has the `known` ones already."""
    left_out = {topic.name, *plan.absent, *(lane.topic for lane in known)}
    current = filter(journal.state.is_current, journal.lanes_in(LANDED))
    landed = [lane for lane in current if lane.topic not in left_out]
    found = []
    for lane in landed[-_MOST_NEIGHBOURS:]:
        if paths := _shared_paths(lane.changed_paths, topic):
            found.append(Neighbour(lane.topic, paths, lane.work.claimed, lane.work.said, landed=True))
    return found


def _shared_paths(paths: list[str], topic: Topic) -> list[str]:
    return [path for path in paths if globs.any_overlap([path], topic.files)]
