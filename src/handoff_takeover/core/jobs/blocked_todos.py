"""A todo that its builder has not built becomes a question for the person, on that todo alone."""

from handoff_takeover.agents.replies import BuilderReply, TodoResult
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane, verify_again
from handoff_takeover.core.journal.records import AssignedTodo, CheckResult
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.text import takeover_command


def ask(ws: Workspace, lane: Lane) -> None:
    """About the todos that the builder calls blocked."""
    questions: dict[str, Words] = {}
    for result in lane.work.built.reply.todos:
        if result.result == "blocked" and lane.work.is_blocked(result.id):
            why = result.note or phrase("the builder gave no reason")
            questions[result.id] = phrase("{id} is blocked: {note}", id=result.id, note=why)
    _append(ws, lane, questions)


def doubt(ws: Workspace, lane: Lane, todos: list[AssignedTodo], broken: CheckResult | None = None) -> None:
    """The builder says that these need no change, and no check bears that out. They count as blocked from now on."""
    if not todos:
        return
    notes = {todo.id: lane.work.results[todo.id].note for todo in todos}
    questions = {name: _about_no_change(lane, name, note, broken) for name, note in notes.items()}
    _append(ws, lane, questions, "-" + "-".join(notes))
    reply = BuilderReply([TodoResult(name, "blocked", note) for name, note in notes.items()])
    ws.journal.record(e.Built(reply, lane.work.built.trouble, lane=lane.number), verify_again(lane))


def _about_no_change(lane: Lane, todo: str, note: str, broken: CheckResult | None) -> Words:
    why = note or phrase("the builder gave no reason")
    if broken:
        return phrase(
            "The builder says that {id} needs no change, but {verdict}. What should it do? It says: {note}",
            id=todo,
            verdict=broken.verdict,
            note=why,
        )
    return phrase(
        "The builder says that {id} needs no change, and no check shows that. If you agree, run `{command}`. "
        "It says: {note}",
        id=todo,
        command=takeover_command("done", f"{lane.topic}#{todo}"),
        note=why,
    )


def _append(ws: Workspace, lane: Lane, questions: dict[str, Words], id_suffix: str = "") -> None:
    """`questions` are by the todo that each blocks."""
    if not questions:
        return
    entry_id = f"{lane.opened.at:.3f}-{lane.work.round}{id_suffix}"  # the same after a kill, so that it is asked once
    with ws.handoffs.lock():
        log = ws.handoffs.require(lane.topic)
        if entry_id in log.entry_ids:
            return
        lines = []
        for number, (todo, text) in enumerate(questions.items()):
            fields = [("decider", "user"), ("blocks", todo)]
            lines.append(Line(log.next_id("Q", number), entries.inert(text), fields=fields))
        entry = entries.render("question", ws.config.language, attributes={"id": entry_id}, questions=lines)
        ws.handoffs.append(log, entry)
