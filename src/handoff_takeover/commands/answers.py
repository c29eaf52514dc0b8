"""`takeover answer` and `drop`: the person's word, written into the logs as it was typed."""

import re

from handoff_takeover.commands import overruling
from handoff_takeover.commands.overruling import Overruled
from handoff_takeover.core import caller
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError, nearest
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import Log, Todo
from handoff_takeover.memory import noticed
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import joined, listed, phrase, term
from handoff_takeover.planning.questions import Ask
from handoff_takeover.report.asked_by_mail import mailed_questions
from handoff_takeover.wiring import open_post


def answer(ws: Workspace, name: str, text: str, keep: str = "") -> tuple[Ask, list[Notice]]:
    """Also returns the checks that the answer may have made wrong."""
    require_answer(ws, text)
    warnings = []
    with ws.handoffs.lock():
        ask = _require_question(ws, name)
        _require_side(ask, keep)
        logs = list(filter(None, map(ws.handoffs.get, ask.topics)))
        losing = overruling.losing_sides(ws.planner.plan(), ask, logs, keep)
        for log in logs:
            _append_answer(ws, log, ask, text, losing.get(log.topic, []))
            if log.topic in losing:
                warnings += _warnings_about_checks(log)
    _answer_by_mail(ws, ask, text)
    return ask, warnings


def require_answer(ws: Workspace, text: str) -> None:
    caller.require_person(ws, "takeover answer")
    if not text.strip():
        raise UsageError(phrase("the answer is empty"), phrase("say what was decided"))


def _require_question(ws: Workspace, name: str) -> Ask:
    asks = {ask.id.casefold(): ask for ask in (*ws.planner.plan().questions, *mailed_questions(ws))}
    if name.casefold() not in asks:
        hint = nearest(name, [ask.id for ask in asks.values()], phrase("`takeover plan` lists them"))
        raise UsageError(phrase("there is no open question `{name}`", name=name), hint)
    return asks[name.casefold()]


def _require_side(ask: Ask, keep: str) -> None:
    is_a_side = ask.kind == "contradiction" and keep in ask.topics
    if keep and not is_a_side:
        message = phrase("--keep {keep} names no side of a contradiction here", keep=keep)
        raise UsageError(message, phrase("its topics: {topics}", topics=joined(", ", ask.topics)))


def _append_answer(ws: Workspace, log: Log, ask: Ask, text: str, losing: list[Overruled]) -> None:
    withdrawn = [each.withdrawal(text) for each in losing]
    answered = [_answer_line(log, ask, text)]
    digest = {"digest": log.digest}
    entry = entries.render("answered", ws.config.language, attributes=digest, decisions=withdrawn, questions=answered)
    ws.handoffs.append(log, entry)


def _answer_line(log: Log, ask: Ask, text: str) -> Line:
    """A question that came by mail, or from a key with two values, is not in the log yet."""
    for question in log.questions:
        if not question.answer and ask.id in (f"{log.topic}#{question.id}", question.contradiction):
            return Line(question.id, question.text, fields=[("answer", text)])
    blocks = "" if ask.kind == "contradiction" else "none"
    return Line(log.next_id("Q"), entries.inert(ask.text), fields=[("answer", text), ("blocks", blocks)])


def _warnings_about_checks(log: Log) -> list[Notice]:
    """A builder can follow an answer over the words of a todo, but it cannot pass a check that says otherwise."""
    hint = phrase("if it expects what was just overruled, correct it in the log now, or the work cannot pass")
    found = []
    for todo in log.todos:
        if todo.state == "open" and todo.checks:
            checks = listed(todo.checks)
            message = phrase("the check of {id} was written before this answer: {checks}", id=todo.id, checks=checks)
            found.append(Notice(message, hint, log.topic, path=log.path, line=todo.line))
    return found


def _answer_by_mail(ws: Workspace, ask: Ask, text: str) -> None:
    post = open_post(ws)
    for message in post.questions():
        if message.id == ask.id:
            post.answer(message, text)


def drop(ws: Workspace, name: str, why: str) -> str:
    """`name` is that of a todo, or of a noticed item. Returns it as we spell it."""
    caller.require_person(ws, "takeover drop")
    if re.fullmatch(r"[Nn]-\w+", name.strip()):
        return _drop_noticed(ws, name, why)
    return _drop_todo(ws, name, why)


def _drop_noticed(ws: Workspace, name: str, why: str) -> str:
    item = noticed.require(ws, name)
    noticed.settle(ws, item, "dropped", why.strip() or entries.inert(phrase("no reason was given")))
    return item.id


def _drop_todo(ws: Workspace, name: str, why: str) -> str:
    if not why.strip():
        raise UsageError(phrase("--why is missing or empty"), phrase("say why the todo is dropped"))
    with ws.handoffs.lock():
        log, todo = open_todo(ws, name)
        line = Line(todo.id, todo.text, fields=[("dropped", why)])
        entry = entries.render("drop", ws.config.language, attributes={"digest": log.digest}, todos=[line])
        ws.handoffs.append(log, entry)
    return f"{log.topic}#{todo.id}"


def open_todo(ws: Workspace, name: str) -> tuple[Log, Todo]:
    found = re.fullmatch(r"(.+)#([Tt]\d+)", name, re.S)
    if not found:
        hint = phrase("write it as TOPIC#ID, for example 'login#T2'")
        raise UsageError(phrase("`{name}` names no todo", name=name), hint)
    topic, typed_id = found.groups()
    log = ws.handoffs.require(topic)
    todos = {todo.id: todo for todo in log.todos if todo.state == "open"}
    if typed_id.capitalize() not in todos:
        message = phrase("{topic} has no open todo {id}", topic=log.topic, id=typed_id)
        raise UsageError(message, phrase("its open todos: {todos}", todos=joined(", ", todos) or term("none")))
    return log, todos[typed_id.capitalize()]
