"""What an item's words and fields say about a todo or a question."""

import re

from handoff_takeover.language import tr
from handoff_takeover.logs import paths, vocabulary
from handoff_takeover.logs.items import Item
from handoff_takeover.logs.model import PERSON, Question, Todo, TodoState
from handoff_takeover.logs.vocabulary import cue
from handoff_takeover.text import one_line

_STRUCK = re.compile(r"[*_]*~~(.+?)~~[*_]*(.*)", re.S)
_MARKED = re.compile(r"^\W{0,3}[✅✔✓]|[✅✔✓]\ufe0f?[*_]*$")
_ASIDE = re.compile(
    r"^[*_]*[\[(（【]?(\w{2,10})(?:[\])）】:：]|(?<=[A-Z]{4}) )"
    r"|(?:[(（\[—–]| - )\s?[*_]*([^()（）\[\]—–]{2,60})[)）\]]?[*_.。]*$"
)
_CLAUSE = re.compile(r"[。；;，\n]|[.,] ")
_RANGE = re.compile(r"(?<![\w#])T?(\d{1,4})(?:\s*(?:[-–—~]|to)\s*T?(\d{1,4}))?(?![\w.]\w)|#T?(\d{1,4})", re.I | re.A)


def state(item: Item) -> tuple[TodoState | None, str]:
    """The state that the item gives its todo, if any. Only a box or a strikethrough is certain; else, why not."""
    if "dropped" in item.fields:
        return "dropped", ""
    if item.box == "-":
        return "open", tr("`[-]` may mean cancelled or in progress")
    if item.box and item.box not in " ~/":
        return "done", ""
    if struck := _STRUCK.fullmatch(item.text):
        rest = paths.CODE_SPAN.sub("", struck[2])
        is_done = not vocabulary.plain(rest) or _says_finished(rest) or rest.lstrip()[:1] in "(（"
        return "done" if is_done else "open", tr("only a part of this todo is struck out") * bool(
            vocabulary.plain(rest)
        )
    asides = _ASIDE.findall(item.text) if len(item.text) < 1000 else []
    remarks = [item.fields["status"]] if "status" in item.fields else [before or after for before, after in asides]
    in_words = tr("this todo gives its state in words or signs, not by its box")
    if any(cue("cancelled").match(remark.strip("*_ ")) for remark in remarks) or item.text[:1] in ("❌", "🚫"):
        return "open", in_words
    if item.box:
        return "open", ""
    is_marked = _MARKED.search(item.text) or any(
        _MARKED.search(remark) or "[x]" in remark.lower() for remark in remarks
    )
    if is_marked or any(cue("finished").match(remark) and _says_finished(remark) for remark in remarks):
        return "done", in_words
    return None, in_words * any(len(remark) < 20 and _says_finished(remark) for remark in remarks)


def owner(value: str) -> tuple[str, str]:
    """Whose a todo is, and why that may be wrong. A name is taken for a person's."""
    words = vocabulary.plain(re.sub("[(（].*", "", value))
    if not words or cue("agent").fullmatch(words):
        return "", ""
    return PERSON, "" if cue("person").fullmatch(words) else tr(
        "the owner `{value}` is neither `person` nor `agent`", value=one_line(value, 30)
    )


def unstruck(text: str) -> str:
    struck = _STRUCK.fullmatch(text) if "~~" in text else None
    return struck[1] if struck else text


def _says_finished(text: str) -> bool:
    return bool(cue("finished").search(text)) and not cue("unfinished").search(text)


def fill_todo(todo: Todo, item: Item, known: dict[str, Todo], *, infer: bool) -> str:
    """Set the fields that the item gives. Returns a `check:` that is no command, if there is one."""
    fields = item.fields
    for name in ("files", "avoid"):
        if name in fields:
            setattr(todo, name, [] if vocabulary.is_none(fields[name]) else paths.listed(fields[name]))
    todo.accept = fields.get("accept", todo.accept)
    todo.why = fields.get("dropped", todo.why)
    prose = ""
    if "check" in fields:
        read = [(line, _commands(line)) for line in fields["check"].split("\n") if not vocabulary.is_none(line)]
        todo.checks = [command for _, commands in read for command in commands]
        todo.checks += [fields["script"]] if "script" in fields else []
        prose = " ".join(line for line, commands in read if not commands)
        todo.accept = todo.accept or prose
    if infer:
        _infer(todo, item, known)
    return prose


def _infer(todo: Todo, item: Item, known: dict[str, Todo]) -> None:
    """Read from running text what no field gives."""
    words = f"{item.text}\n{item.detail}"
    if not todo.accept and (found := cue("acceptance").search(words)):
        todo.accept = words[found.end() :].partition("\n")[0].strip()
    if "files" not in item.fields:
        kept = words
        if cue("hands_off").search(words):
            clauses = _CLAUSE.split(words)
            kept = "\n".join(clause for clause in clauses if not cue("hands_off").search(clause))
            off = [name for name in paths.mentioned(words) if name not in paths.mentioned(kept)]
            todo.avoid = list(dict.fromkeys(todo.avoid + off))
        todo.files = [name for name in paths.mentioned(kept) if name not in todo.avoid]
    said = item.fields.get("files", words)
    if same := ("同" in said or "same" in said.lower()) and cue("same_files").search(said):
        numbers = re.findall(r"\d+", same[1] or same[2] or "") or [int(todo.id[1:]) - 1]
        meant = [known[f"T{number}"] for number in numbers if f"T{number}" in known]
        todo.files = list(dict.fromkeys(todo.files + [name for other in meant for name in other.files]))


def _commands(value: str) -> list[str]:
    """Only what is plainly a command may be run: "check: `total()` is 3" is acceptance."""
    if "`" not in value:
        return [value] if value[:1].isascii() and not cue("not_a_command").match(value) else []
    if value.count("`") == 2 and value[0] == value[-1] == "`":
        return paths.spans(value)
    rest = re.sub(r"\(.*\)|（.*）", "", paths.CODE_SPAN.sub("", value))
    return [] if vocabulary.plain(cue("run_words").sub("", rest)) else paths.spans(value)


def fill_question(question: Question, item: Item, todos: list[Todo], *, is_ours: bool) -> None:
    fields = dict(item.fields)
    if not is_ours and cue("undecided").fullmatch(vocabulary.plain(fields.get("answer", ""))):
        fields.pop("answer", None)  # such as TBD, or a question mark
    for name in ("leaning", "decider", "answer", "quote", "contradiction"):
        setattr(question, name, fields.get(name, getattr(question, name)))
    if "between" in fields:
        question.between = paths.spans(fields["between"])
    if (not (question.answer or "answer" in item.fields) and (item.box or " ") not in " ~/-") or (
        not question.answer and _STRUCK.fullmatch(item.text) and state(item)[0] == "done"
    ):
        question.answer = tr("(marked as settled in the log)")
    if not question.leaning and (found := cue("leaning").search(item.text)):
        question.leaning = found[1]
    if not question.decider and (found := cue("decider").search(item.text)):
        question.decider = found[1] or found[2]
    question.grade = vocabulary.grade(item.source) or question.grade
    if "blocks" in fields:
        none = vocabulary.is_none(re.split("[,，(（;]", fields["blocks"])[0] or "?")
        question.blocks = [] if none else _todo_ids(fields["blocks"]) or None
    elif not question.scouted and (found := cue("unaffected").search(item.source)):
        free = _todo_ids(found[1])
        question.blocks = [todo.id for todo in todos if todo.id not in free] if free else []


def _todo_ids(text: str) -> list[str]:
    spans = [(int(low or hashed), int(high or low or hashed)) for low, high, hashed in _RANGE.findall(text)]
    return list(dict.fromkeys(f"T{number}" for low, high in spans for number in range(low, high + 1)))
