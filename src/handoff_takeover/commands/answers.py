"""`takeover answer` and `drop`: the person's word, written into the logs as it was typed."""

import re
from collections.abc import Iterator

from handoff_takeover.core import caller
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError, nearest
from handoff_takeover.logs import entries, quotes
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import Decision, Log, Todo
from handoff_takeover.memory import noticed
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import listed, phrase, term
from handoff_takeover.planning import questions
from handoff_takeover.planning.questions import Ask
from handoff_takeover.report.asked_by_mail import mailed_questions
from handoff_takeover.wiring import open_post


def answer(ws: Workspace, name: str, text: str, keep: str = "") -> tuple[Ask, list[Notice]]:
    """Also returns the checks that the answer may have made wrong."""
    caller.require_person(ws, "takeover answer")
    if not text.strip():
        raise UsageError(phrase("the answer is empty"), phrase("say what was decided"))
    with ws.handoffs.lock():
        asks = {ask.id.casefold(): ask for ask in (*ws.planner.plan().questions, *mailed_questions(ws))}
        ask = asks.get(name.casefold())
        if ask is None:
            known = [ask.id for ask in asks.values()]
            raise UsageError(
                phrase("there is no open question `{name}`", name=name),
                nearest(name, known, phrase("`takeover plan` lists them")),
            )
        if keep and (ask.kind != "contradiction" or keep not in ask.topics):
            raise UsageError(
                phrase("--keep {keep} names no side of a contradiction here", keep=keep),
                phrase("its topics: {topics}", topics=", ".join(ask.topics)),
            )
        logs = [log for topic in ask.topics if (log := ws.handoffs.get(topic))]
        clash = questions.clashes(
            topic.log for topic in ws.planner.plan().topics.values() if topic.name in ask.topics
        ).get(ask.id)
        kept = next((side.value for side in clash[1] if side.log.topic == keep), None) if clash else None
        doubted: list[Notice] = []
        for log in logs:
            if clash:
                value = next(side.value for side in clash[1] if side.log.topic == log.topic)
                standing = (
                    d
                    for d in log.decisions
                    if value != kept and not d.withdrawn and clash[0] in dict(questions.keyed(d))
                )
                losing = [(d, entries.spans(questions.spelling(d, clash[0]))) for d in standing]
            else:
                losing = _quoted(log, ask) if ask.kind == "contradiction" and log.topic != keep else []
            if losing or (ask.kind == "contradiction" and not clash and log.topic != keep):
                doubted += _checks_of(log)
            withdrawn = [_withdrawal(decision, part, text) for decision, part in losing]
            entry = entries.render(
                "answered",
                ws.config.language,
                attributes={"digest": log.digest},
                decisions=withdrawn,
                questions=[_answered(log, ask, text)],
            )
            ws.handoffs.append(log, entry)
    for message in open_post(ws).questions():
        if message.id == ask.id:
            open_post(ws).answer(message, text)
    return ask, doubted


def _checks_of(log: Log) -> Iterator[Notice]:
    """A builder can follow an answer over the words of a todo, but it cannot pass a check that says otherwise."""
    for todo in (todo for todo in log.todos if todo.state == "open" and todo.checks):
        message = phrase(
            "the check of {id} was written before this answer: {checks}", id=todo.id, checks=listed(todo.checks)
        )
        hint = phrase("if it expects what was just overruled, correct it in the log now, or the work cannot pass")
        yield Notice(message, hint, log.topic, path=log.path, line=todo.line)


def _answered(log: Log, ask: Ask, text: str) -> Line:
    for question in log.questions:
        if not question.answer and ask.id in (f"{log.topic}#{question.id}", question.contradiction):
            return Line(question.id, question.text, fields=[("answer", text)])
    blocks = "" if ask.kind == "contradiction" else "none"
    return Line(log.next_id("Q"), entries.inert(ask.text), fields=[("answer", text), ("blocks", blocks)])


def _quoted(log: Log, ask: Ask) -> list[tuple[Decision, str]]:
    """The decisions that a scout's quote is from, each with that quote."""
    said = [source.quote for source in ask.sources if source.topic == log.topic]
    standing = (decision for decision in log.decisions if not decision.withdrawn)
    return [
        (d, quote)
        for d in standing
        for quote in said
        if quotes.overlap(d.text, quote) or quotes.overlap(d.source, quote)
    ]


def _withdrawal(decision: Decision, part: str, answer: str) -> Line:
    """Only the contradicted part goes, unless the decision says nothing else."""
    if quotes.stands_in(quotes.bare(part), decision.text):
        return Line(decision.id, fields=[("withdrawn", answer)])
    return Line(decision.id, fields=[("overruled", part)])


def drop(ws: Workspace, name: str, why: str) -> str:
    caller.require_person(ws, "takeover drop")
    if re.fullmatch(r"[Nn]-\w+", name.strip()):
        item = noticed.require(ws, name)
        noticed.settle(ws, item, "dropped", why.strip() or entries.inert(phrase("no reason was given")))
        return item.id
    if not why.strip():
        raise UsageError(phrase("--why is missing or empty"), phrase("say why the todo is dropped"))
    with ws.handoffs.lock():
        log, todo = open_todo(ws, name)
        line = Line(todo.id, todo.text, fields=[("dropped", why)])
        ws.handoffs.append(
            log, entries.render("drop", ws.config.language, attributes={"digest": log.digest}, todos=[line])
        )
    return f"{log.topic}#{todo.id}"


def open_todo(ws: Workspace, name: str) -> tuple[Log, Todo]:
    found = re.fullmatch(r"(.+)#([Tt]\d+)", name, re.S)
    if not found:
        raise UsageError(
            phrase("`{name}` names no todo", name=name), phrase("write it as TOPIC#ID, for example 'login#T2'")
        )
    log = ws.handoffs.require(found[1])
    todos = {todo.id: todo for todo in log.todos if todo.state == "open"}
    if not (todo := todos.get(found[2].upper())):
        raise UsageError(
            phrase("{topic} has no open todo {found}", topic=log.topic, found=found[2]),
            phrase("its open todos: {todos}", todos=", ".join(todos) or term("none")),
        )
    return log, todo
