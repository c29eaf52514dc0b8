"""Could a stranger carry on from this log alone?"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from handoff_takeover.logs import markdown, source, vocabulary
from handoff_takeover.logs.model import Decision, Log, Todo
from handoff_takeover.logs.vocabulary import cue
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, listed, phrase

_CERTAIN = {
    phrase("a private key"): r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY",
    phrase("an AWS access key"): r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    phrase("a GitHub or GitLab token"): r"\b(?:gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30}|glpat-[\w-]{20})",
    phrase("an API key"): r"\b(?:sk-(?=[\w-]{0,80}\d)[\w-]{20}|[sr]k_live_\w{16}"
    r"|AIza[\w-]{30}|npm_[A-Za-z0-9]{30}|hf_[A-Za-z0-9]{30})",
    phrase("a Slack token"): r"\bxox[abprs]-[\w-]{10}",
}
# These also match examples and test data.
_LIKELY = {
    phrase("a signed token"): r"\beyJ[\w-]{10,2000}\.eyJ[\w-]{10,4000}\.[\w-]{10}",
    phrase("a password in a URL"): r"://[^\s:/@]{1,100}:(?![$<{*[]|(?:pass(?:word)?|secret|x+)@)[^\s:/@]{4,200}@",
    # A word such as "token", then ":" or "=", then twelve or more characters with a digit and a letter among them.
    phrase("a secret value"): r"(?i:password|passwd|secret|token|api[_-]?key"
    r"|secret[_-]?(?:access[_-]?)?key|密碼|密码|bearer)"
    r"[\"'`]?(?:\s?[:=：]\s?| (?=\S{24}))"
    r"[\"'`]?(?=[\w+/=!@#%^&-]{0,200}\d)(?=\S{0,200}[A-Za-z])[\w+/=!@#%^&-]{12,}+(?![(.]\w)",
}
_MOST_CREDENTIALS = 50  # lines that are reported

_CODE_WITH_COLON = re.compile(r"[:：]\s*`[^`]*`|`[^`]*`")  # the ": `a.b = 1`" that ends a decision, or any code span
_SECOND_SENTENCE = re.compile(r"[.。，] ?\w")
_UP_TO_GRADE = re.compile(r"^[^(（🏆🔎📌]{0,30}(?:[(（][^)）]{0,40}[)）]|[🏆🔎📌])")  # "Suggestion (📌)"
_SHORTEST_EVIDENCE = 16  # bytes, so that fewer Chinese characters are enough


class _Fault(NamedTuple):
    line: int
    message: Words
    hint: Words


def credentials(text: str, *, certain: bool = False) -> Iterator[tuple[int, Words]]:
    """The lines with something that looks like a credential, and what it looks like. Never the thing itself."""
    seen = set()
    patterns = _CERTAIN if certain else _CERTAIN | _LIKELY
    for name, pattern in patterns.items():
        for found in re.finditer(pattern, text, re.A):
            line = text.count("\n", 0, found.start()) + 1
            if line not in seen:
                seen.add(line)
                yield line, name
            if len(seen) >= _MOST_CREDENTIALS:
                return


def check(log: Log) -> list[Notice]:
    if log.invalid:
        return []
    errors = [
        Notice(message, hint, log.topic, "error", path=log.path, line=line) for line, message, hint in _errors(log)
    ]
    warnings = [Notice(message, hint, log.topic, path=log.path, line=line) for line, message, hint in _warnings(log)]
    return errors + warnings


def _errors(log: Log) -> Iterator[_Fault]:
    if log.hints:
        lines = listed(list(map(str, log.hints)), 20)
        hint = phrase("replace each hint with what was said, or delete it: line {lines}", lines=lines)
        yield _Fault(log.hints[0], phrase("the template is not filled in"), hint)
    elif not log.todos and log.doubts:
        yield _Fault(1, phrase("there are no todos"), phrase("list the work under `### Todos` as `- [ ] T1 ...`"))
    for line, name in credentials(log.text):
        hint = phrase("remove it, say where it is kept, and rotate it if it was committed")
        yield _Fault(line, phrase("this looks like {name}", name=name), hint)


def _warnings(log: Log) -> Iterator[_Fault]:
    for todo in log.todos:
        yield from _check_todo(todo)
    for decision in log.decisions:
        if not decision.withdrawn and not _has_reason(decision):
            yield _Fault(
                decision.line, phrase("{id} gives no reason", id=decision.id), phrase("add `- reason: ...` under it")
            )
    for question in log.questions:
        if not (question.answer or question.decider or question.scouted):
            yield _Fault(
                question.line, phrase("{id} has no decider", id=question.id), phrase("add `- decider: ...` under it")
            )
    _, body = source.split(log.text)
    for line, text in _passages(markdown.parse(body)):
        yield from _check_suggestion(line, text)


def _check_todo(todo: Todo) -> Iterator[_Fault]:
    if todo.state != "open" or todo.owner:  # no builder gets it
        return
    if not todo.files:
        hint = phrase("add `- files: ...` under it, so that overlaps are found")
        yield _Fault(todo.line, phrase("{id} names no files", id=todo.id), hint)
    if both := [path for path in todo.files if path in todo.avoid]:
        message = phrase("{id} has {paths} under both `files` and `avoid`", id=todo.id, paths=listed(both))
        yield _Fault(todo.line, message, phrase("correct or delete it"))
    if not (todo.accept or todo.checks):
        hint = phrase("add `- accept: ...` or `- check: ...` under it")
        yield _Fault(todo.line, phrase("{id} has no acceptance", id=todo.id), hint)


def _has_reason(decision: Decision) -> bool:
    """A grade, a word such as "because", or a second sentence counts as one."""
    lines_below = decision.source.partition("\n")[2]
    words = _CODE_WITH_COLON.sub("", decision.text) + lines_below
    return bool(decision.grade or cue("reason").search(words) or _SECOND_SENTENCE.search(words))


def _check_suggestion(line: int, text: str) -> Iterator[_Fault]:
    suggestion = cue("suggestion").search(text)
    if not suggestion:
        return
    grade = vocabulary.grade(text)
    if not grade:
        yield _Fault(line, phrase("a suggestion has no grade"), phrase("mark it 🏆, 🔎, 📌 or 💭"))
    elif grade != "💭" and not _has_evidence(text[suggestion.start() :]):
        yield _Fault(
            line, phrase("a grade has no evidence"), phrase("say after it what was run or read, or lower it to 💭")
        )


def _has_evidence(suggestion: str) -> bool:
    """Whether anything of substance follows the grade."""
    after_grade = _UP_TO_GRADE.sub("", suggestion)
    return len(vocabulary.plain(after_grade).encode()) >= _SHORTEST_EVIDENCE


def _passages(blocks: list[markdown.Block]) -> Iterator[tuple[int, str]]:
    for block in blocks:
        if block.kind in ("paragraph", "item"):
            yield block.line, re.sub("<!--.*?-->", "", block.text, flags=re.S)
        if block.kind in ("list", "item"):
            yield from _passages(block.children)
