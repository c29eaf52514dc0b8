"""`takeover retry`, `abandon` and `undo`."""

from typing import TYPE_CHECKING

from handoff_takeover.cli.common import Json, Topic, Yes, asker, workspace
from handoff_takeover.cli.output import lane_document, print_line, say_of_lane, say_of_topics, what_follows
from handoff_takeover.cli.working import print_status, take_over
from handoff_takeover.errors import Exit
from handoff_takeover.language import tr
from handoff_takeover.text import takeover_command

if TYPE_CHECKING:
    from handoff_takeover.core.journal.lane import Lane
    from handoff_takeover.core.workspace import Workspace


def retry(topic: Topic, as_json: Json = False) -> None:
    """Give a failed, abandoned, undone or missing topic fresh attempts, with its old work."""
    from handoff_takeover.commands import lanes

    ws = workspace()
    lane = lanes.retry(ws, topic)
    said = tr("{topic} has fresh attempts. {then}", topic=lane.topic, then=what_follows(ws, lane.topic))
    say_of_lane(as_json, lane, said)


def abandon(topic: Topic, as_json: Json = False) -> None:
    """Give a lane up. Its work stays on its branch."""
    from handoff_takeover.commands import lanes

    ws = workspace()
    lane = lanes.abandon(ws, topic)
    said = tr(
        "Abandoned {topic}; its work is on {branch}.{kept}\n{held}",
        topic=lane.topic,
        branch=lane.branch,
        kept=_left_behind(lane),
        held=_held(lane),
    )
    say_of_topics(as_json, ws, [lane.topic], lane_document(lane), said)


def _left_behind(lane: "Lane") -> str:
    if lane.cleaned and lane.cleaned.kept:
        return tr(" Its worktree is kept: {kept}.", kept=lane.cleaned.kept)
    return ""


def undo(topic: Topic, yes: Yes = False, as_json: Json = False) -> Exit:
    """Land a revert through the gate, and reopen the topic. If that conflicts, a builder resolves it."""
    from handoff_takeover.commands import lanes

    ws = workspace()
    lane = lanes.undo(ws, topic, asker(as_json), yes=yes)
    if lane.phase != "undone" or lane.is_undo:
        code = _undo_with_a_builder(ws, lane, yes, as_json)
        lane = ws.state.latest[lane.topic]
        if lane.phase != "undone":
            return code
    said = tr(
        "Reverted {topic} in {revert}, and reopened its todos.\n{held}",
        topic=lane.topic,
        revert=lane.landing.revert[:7],
        held=_held(lane),
    )
    say_of_lane(as_json, lane, said)
    return Exit.DONE


def _undo_with_a_builder(ws: "Workspace", lane: "Lane", yes: bool, as_json: bool) -> Exit:
    """Unless the undo lands, this prints what `takeover run` would."""
    from handoff_takeover.core.takeover import Options

    if not as_json:
        print_line(tr("The revert of {topic} conflicts with later work, so a builder resolves it.", topic=lane.topic))
    options = Options(topics=[lane.topic], target=lane.began.target, with_agents=True, yes=yes)
    found = take_over(ws, options, as_json)
    if ws.state.latest[lane.topic].phase != "undone":
        print_status(ws, found, as_json)
    return found.exit


def _held(lane: "Lane") -> str:
    return tr("It is held until: {command}", command=takeover_command("retry", lane.topic))
