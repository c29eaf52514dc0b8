"""A scout's todos and decisions, which take the place of the parser's.

A scout cannot invent one, since each needs a quote. It cannot pass over an open box in silence. And it cannot take
back a result, or the person's word.
"""

from msgspec.structs import replace

from handoff_takeover.agents.replies import LeftOut, ReadDecision, ReadTodo, ReadTopic
from handoff_takeover.logs import entries, quotes
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.freeform import meanings
from handoff_takeover.logs.marks import same_words
from handoff_takeover.logs.model import Decision, Log, Todo, TodoState
from handoff_takeover.phrases import joined, phrase
from handoff_takeover.planning import questions
from handoff_takeover.scout.entry import Reading, Refusal, find_item
from handoff_takeover.text import one_line

_MOST_BOXES = 10  # that a refusal names


def restate(reading: Reading, topic: ReadTopic) -> None:
    if topic.branch not in ("", reading.log.branch):
        reading.require_quote(topic.branch, phrase("its branch"))
        reading.branch = topic.branch
    for left in topic.left_out:
        _leave_out(reading, left)
    # A program that must fill every key gives an empty list, and means no more by it than by leaving it out.
    # Only of a doubted log does an empty list say that there is nothing to do.
    if topic.todos is not None and (topic.todos or reading.log.doubts):
        _restate_todos(reading, topic.todos, topic.left_out)
    if topic.decisions:
        _restate_decisions(reading, topic.decisions)


def _leave_out(reading: Reading, left: LeftOut) -> None:
    log = reading.log
    reading.require_quote(left.quote, phrase("what is left out"))
    if not left.reason.strip():
        raise Refusal(log.topic, phrase('"{quote}" is left out with no reason', quote=one_line(left.quote, 60)))
    reading.left_out.append(one_line(f"{left.quote} ({left.reason})"))
    if log.doubts:
        reading.false_questions += _question_quoted(log, left.quote)


def _question_quoted(log: Log, quote: str) -> list[str]:
    """The id of the one open question that the quote is from, or nothing."""
    if quotes.uncovered(log.boxes, [quote]) != log.boxes:
        return []  # a quote that stands for a box says nothing of a question with the same word in it
    found = [each.id for each in log.questions if not each.answer and quotes.overlap(each.text, quote)]
    return found if len(found) == 1 else []


def _restate_todos(reading: Reading, todos: list[ReadTodo], left_out: list[LeftOut]) -> None:
    log = reading.log
    reading.forget_todos()  # of a reply that gives a topic twice, the later list counts
    unmentioned = list(log.todos)
    passages = [left.quote for left in left_out]  # all of the log that the reading accounts for
    steps: set[int] = set()  # a box under a todo is given to its builder, or dropped with it
    for told in todos:
        known = find_item(told.id, told.text, unmentioned) or _todo_quoted(told.quote, unmentioned)
        if known:
            unmentioned.remove(known)
        todo = _restate_todo(reading, told, known)
        passages += _passages_behind(log, todo, known, told.quote)
        if known and todo.state != "done":
            steps.update(known.step_lines)
    for todo in filter(_is_settled, unmentioned):
        reading.keeps.append(todo.id)
        passages += _own_box(log, todo)
    _require_every_box(log, passages, steps)
    keeps_all = len(reading.keeps) >= len(log.todos)
    if log.doubts or reading.changes_a_todo or not keeps_all:
        reading.restates.append("todos")


def _todo_quoted(quote: str, todos: list[Todo]) -> Todo | None:
    """A scout that gives no id, and words of its own, still means the one todo that its quote is from."""
    found = [todo for todo in todos if quotes.stands_in(quotes.bare(todo.source or todo.text), quote)]
    return found[0] if len(found) == 1 else None


def _is_settled(todo: Todo) -> bool:
    """Such a todo stays, though the scout does not mention it."""
    return todo.state != "open" or todo.recorded


def _restate_todo(reading: Reading, told: ReadTodo, known: Todo | None) -> Todo:
    """Only a todo that the parser has found, in the same words, needs no quote."""
    is_same_text = known is not None and same_words(told.text or known.text) == same_words(known.text)
    if told.quote.strip() or not is_same_text:
        reading.require_quote(told.quote, phrase('the todo "{text}"', text=one_line(told.text, 60)))
    old = known or Todo(id=reading.new_id("T"), text="")
    todo = _with_details(old, told, _checks(reading.log, old, told.check.strip()))
    if not is_same_text and not old.recorded:
        todo.text = entries.inert(told.text or told.quote)
    if todo == known:
        reading.keeps.append(todo.id)
    else:
        reading.add("todos", _todo_line(todo, told.quote))
    return todo


def _with_details(old: Todo, told: ReadTodo, checks: list[str]) -> Todo:
    """What the scout leaves empty stays as it is. It can give a todo to the person, and cannot take one away."""
    return replace(
        old,
        state=_state(old, told),
        files=told.files or old.files,
        avoid=told.avoid or old.avoid,
        accept=told.accept or old.accept,
        checks=checks,
        owner=old.owner or meanings.owner(told.owner)[0],
    )


def _state(old: Todo, told: ReadTodo) -> TodoState:
    if old.recorded:
        return old.state  # what we recorded is proven, or the person's word
    if old.owner and told.state == "done":
        return old.state  # only the person ticks a todo of their own
    return told.state or old.state


def _checks(log: Log, old: Todo, check: str) -> list[str]:
    """A check is run, so one that the scout adds must stand in the log letter for letter."""
    if check not in ("", *old.checks) and not quotes.is_whole_command(log.text, check):
        why = phrase('this check is not in {path}: "{check}"', path=log.path, check=one_line(check, 100))
        raise Refusal(log.topic, why)
    return list(dict.fromkeys(filter(None, [*old.checks, check])))


def _todo_line(todo: Todo, quote: str) -> Line:
    fields = [
        ("files", entries.spans(todo.files)),
        ("avoid", entries.spans(todo.avoid)),
        ("accept", todo.accept),
        *entries.command_fields("check", todo.checks),
        *entries.command_fields("show", todo.shows),
        ("owner", todo.owner),
        ("quote", quote),
    ]
    if todo.state == "dropped":
        fields.append(("dropped", todo.why or entries.inert(phrase("as the log says"))))
    return Line(todo.id, todo.text, "x" if todo.state == "done" else " ", fields)


def _passages_behind(log: Log, todo: Todo, known: Todo | None, quote: str) -> list[str]:
    """A todo accounts for its own box. Its quote may account for more, if that is longer or from another place."""
    own = _own_box(log, known) if known else [quote]
    if not own and todo.state == "done":  # it was written as done, which says nothing of a box under or near it
        return []
    is_from_elsewhere = known is not None and not quotes.overlap(known.text, quote)
    if is_from_elsewhere or len(quote) > len(todo.text):
        return [*own, quote]
    return own


def _own_box(log: Log, todo: Todo) -> list[str]:
    """The words of a todo that has no open box, such as a ticked one, must not pass for those of a similar box."""
    if todo.scouted:  # its box is not on its line
        return [todo.text]
    for line, text in log.boxes:
        if line == todo.line or same_words(text.removeprefix(todo.id)) == same_words(todo.text):
            return [todo.text]
    return []


def _require_every_box(log: Log, passages: list[str], steps: set[int]) -> None:
    missed = [box for box in quotes.uncovered(log.boxes, passages) if box[0] not in steps][:_MOST_BOXES]
    if missed:
        boxes = joined(", ", (phrase('line {line} "{text}"', line=at, text=one_line(text, 60)) for at, text in missed))
        why = phrase("each open box must be a todo, or be in `left_out` with a reason: {boxes}", boxes=boxes)
        raise Refusal(log.topic, why)


def _restate_decisions(reading: Reading, decisions: list[ReadDecision]) -> None:
    log = reading.log
    unmentioned = list(log.decisions)
    restated: list[tuple[bool, Line]] = []  # each with whether it is approved
    for told in decisions:
        known = find_item(told.id, told.text, unmentioned)
        if known:
            unmentioned.remove(known)
        restated.append((told.approved, _decision_line(reading, told, known)))
    for decision in unmentioned:
        if decision.is_told or decision.is_answered or not log.doubts:  # else it was only the parser's guess
            restated.append((decision.approved, Line(decision.id, decision.text)))
    if _differ(restated, log.decisions):
        reading.restates.append("decisions")
        for approved, line in restated:
            reading.add("approved" if approved else "pending", line)


def _decision_line(reading: Reading, told: ReadDecision, known: Decision | None) -> Line:
    if told.quote.strip() or not known:
        reading.require_quote(told.quote, phrase('the decision "{text}"', text=one_line(told.text, 60)))
    fields = [("quote", told.quote)]
    if not known:
        return Line(reading.new_id("D"), entries.inert(told.text or told.quote), fields=fields)
    if told.text and _may_be_reworded(known):
        return Line(known.id, entries.inert(told.text), fields=fields)
    return Line(known.id, known.text, fields=fields)


def _may_be_reworded(decision: Decision) -> bool:
    """Not if the person has spoken of it, or if it sets a key, since those depend on its very words."""
    sets_a_key = any(questions.keyed(decision))
    return not any((decision.withdrawn, decision.is_told, decision.is_answered, decision.overruled, sets_a_key))


def _differ(restated: list[tuple[bool, Line]], decisions: list[Decision]) -> bool:
    before = {(decision.approved, decision.id, decision.text) for decision in decisions}
    after = {(approved, line.id, line.text) for approved, line in restated}
    return before != after
