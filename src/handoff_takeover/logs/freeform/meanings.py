"""Guessing from running text what no box or field says: a todo's state and files, who decides, which branch."""

import re
from typing import NamedTuple

from handoff_takeover.logs import paths, vocabulary
from handoff_takeover.logs.items import Item
from handoff_takeover.logs.marks import STRUCK, UNTICKED, number_of
from handoff_takeover.logs.model import PERSON, Question, Todo, TodoState
from handoff_takeover.logs.vocabulary import cue
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.text import one_line

_TICK = re.compile(r"^\W{0,3}[✅✔✓]|[✅✔✓]\ufe0f?[*_]*$")  # "✅ Export" or "Export ✓"
_ASIDE = re.compile(
    r"^[*_]*[\[(（【]?(\w{2,10})(?:[\])）】:：]|(?<=[A-Z]{4}) )"  # "[done] Export", "Done: Export" or "DONE Export"
    r"|(?:[(（\[—–]| - )\s?[*_]*([^()（）\[\]—–]{2,60})[)）\]]?[*_.。]*$"  # "Export (done)" or "Export — done"
)
_LONGEST_WITH_ASIDES = 1000  # characters; a longer text is not searched
_CLAUSE_END = re.compile(r"[。；;，\n]|[.,] ")
# "T2", "2", "T2-T4", "2 to 4" or "#T2". The groups are the first number, the last, and the one after "#".
_TODO_RANGE = re.compile(
    r"(?<![\w#])T?(\d{1,4})(?:\s*(?:[-–—~]|to)\s*T?(\d{1,4}))?(?![\w.]\w)|#T?(\d{1,4})", re.I | re.A
)


class StateGuess(NamedTuple):
    state: TodoState | None  # None leaves the todo as it was
    doubt: Words = ""  # why it may be wrong


def state(item: Item) -> StateGuess:
    """The state that the item gives its todo. Only a box, a `dropped` field or a whole strikethrough is certain."""
    if "dropped" in item.fields:
        return StateGuess("dropped")
    if item.box == "-":
        return StateGuess("open", phrase("`[-]` may mean cancelled or in progress"))
    if item.box not in (None, *UNTICKED):
        return StateGuess("done")
    if struck := STRUCK.fullmatch(item.text):
        return _state_of_struck(after=struck[2])
    return _state_from_remarks(item)


def is_struck_as_done(item: Item) -> bool:
    return bool(STRUCK.fullmatch(item.text)) and state(item).state == "done"


def _state_of_struck(after: str) -> StateGuess:
    """`after` is what follows the words that are struck out."""
    after = paths.CODE_SPAN.sub("", after)
    if not vocabulary.plain(after):
        return StateGuess("done")
    doubt = phrase("only a part of this todo is struck out")
    if _says_finished(after) or after.lstrip().startswith(("(", "（")):
        return StateGuess("done", doubt)
    return StateGuess("open", doubt)


def _state_from_remarks(item: Item) -> StateGuess:
    remarks = _remarks(item)
    doubt = phrase("this todo gives its state in words or signs, not by its box")
    if item.text.startswith(("❌", "🚫")) or any(map(_says_cancelled, remarks)):
        return StateGuess("open", doubt)
    if item.box:
        return StateGuess("open")
    if _TICK.search(item.text) or any(map(_marks_as_done, remarks)):
        return StateGuess("done", doubt)
    if any(len(remark) < 20 and _says_finished(remark) for remark in remarks):
        return StateGuess(None, doubt)
    return StateGuess(None)


def _remarks(item: Item) -> list[str]:
    """Where an item may give its state in words: a `status` field, or else an aside at either end of its text."""
    if "status" in item.fields:
        return [item.fields["status"]]
    if len(item.text) >= _LONGEST_WITH_ASIDES:
        return []
    return [before or after for before, after in _ASIDE.findall(item.text)]


def _says_cancelled(remark: str) -> bool:
    return bool(cue("cancelled").match(remark.strip("*_ ")))


def _marks_as_done(remark: str) -> bool:
    if _TICK.search(remark) or "[x]" in remark.lower().replace("\\", ""):
        return True
    return bool(cue("finished").match(remark)) and _says_finished(remark)


def _says_finished(text: str) -> bool:
    return bool(cue("finished").search(text)) and not cue("unfinished").search(text)


def owner(value: str) -> tuple[str, Words]:
    """Whose a todo is, and why that may be wrong. A name is taken for a person's."""
    words = vocabulary.plain(re.sub("[(（].*", "", value))
    if not words or cue("agent").fullmatch(words):
        return "", ""
    if cue("person").fullmatch(words):
        return PERSON, ""
    return PERSON, phrase("the owner `{value}` is neither `person` nor `agent`", value=one_line(value, 30))


def infer_todo(todo: Todo, item: Item, todos: dict[str, Todo]) -> None:
    """Fill in, from the item's running text, the acceptance and the files that no field gives."""
    words = f"{item.text}\n{item.detail}"
    if not todo.accept and (found := cue("acceptance").search(words)):
        todo.accept = words[found.end() :].partition("\n")[0].strip()
    if "files" not in item.fields:
        _infer_files(todo, words)
    for other in _todos_with_same_files(todo, item.fields.get("files", words), todos):
        todo.files = list(dict.fromkeys(todo.files + other.files))


def _infer_files(todo: Todo, words: str) -> None:
    """A file that is named only in a clause such as "do not touch a.py" is one to avoid."""
    wanted = mentioned = paths.mentioned(words)
    if cue("hands_off").search(words):
        clauses = [clause for clause in _CLAUSE_END.split(words) if not cue("hands_off").search(clause)]
        wanted = paths.mentioned("\n".join(clauses))
        forbidden = [name for name in mentioned if name not in wanted]
        todo.avoid = list(dict.fromkeys(todo.avoid + forbidden))
    todo.files = [name for name in wanted if name not in todo.avoid]


def _todos_with_same_files(todo: Todo, words: str, todos: dict[str, Todo]) -> list[Todo]:
    """Those that "same files as 1, 2" names. Without a number, the todo above is meant."""
    if "同" not in words and "same" not in words.lower():  # most todos end here, which is quicker
        return []
    same = cue("same_files").search(words)
    if not same:
        return []
    numbers = re.findall(r"\d+", " ".join(same.groups(""))) or [number_of(todo.id) - 1]
    return [todos[f"T{number}"] for number in numbers if f"T{number}" in todos]


def infer_question(question: Question, item: Item, todos: dict[str, Todo]) -> None:
    """Fill in, from the item's running text, what no field gives."""
    if not question.leaning and (found := cue("leaning").search(item.text)):
        question.leaning = found[1]
    if not question.decider and (found := cue("decider").search(item.text)):
        question.decider = found[1] or found[2]
    question.grade = vocabulary.grade(item.source) or question.grade
    if "blocks" not in item.fields and not question.scouted:
        _infer_blocks(question, item, todos)


def _infer_blocks(question: Question, item: Item, todos: dict[str, Todo]) -> None:
    """With "does not block T1" a question blocks every other todo, and with "non-blocking" none."""
    found = cue("unaffected").search(item.source)
    if not found:
        return
    if unaffected := todo_ids(found[1]):
        question.blocks = [name for name in todos if name not in unaffected]
    else:
        question.blocks = []


def todo_ids(text: str) -> list[str]:
    """The ids that a text such as "T1, 3-5" names."""
    numbers: list[int] = []
    for first, last, hashed in _TODO_RANGE.findall(text):
        first = first or hashed
        numbers += range(int(first), int(last or first) + 1)
    return [f"T{number}" for number in dict.fromkeys(numbers)]


def branch_in_prose(text: str) -> list[str]:
    """The branch that a sentence such as "We are on `feat/x`" names, if it names one."""
    found = cue("branch").search(text)
    if not found:
        return []
    return list(filter(None, found.groups()))[:1]
