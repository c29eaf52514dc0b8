"""Could a stranger carry on from this log alone?"""

import re
from collections.abc import Iterator

from handoff_takeover.language import later, tr
from handoff_takeover.logs import markdown, source, vocabulary
from handoff_takeover.logs.model import Log, Problem
from handoff_takeover.logs.vocabulary import cue
from handoff_takeover.text import listed

_CREDENTIALS = {
    later("a private key"): r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY",
    later("an AWS access key"): r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    later("a GitHub or GitLab token"): r"\b(?:gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30}|glpat-[\w-]{20})",
    later("an API key"): r"\b(?:sk-(?=[\w-]{0,80}\d)[\w-]{20}|[sr]k_live_\w{16}"
    r"|AIza[\w-]{30}|npm_[A-Za-z0-9]{30}|hf_[A-Za-z0-9]{30})",
    later("a Slack token"): r"\bxox[abprs]-[\w-]{10}",
    later("a signed token"): r"\beyJ[\w-]{10,2000}\.eyJ[\w-]{10,4000}\.[\w-]{10}",
    later("a password in a URL"): r"://[^\s:/@]{1,100}:(?![$<{*]|(?:pass(?:word)?|secret|x+)@)[^\s:/@]{4,200}@",
    later(
        "a secret value"
    ): r"(?i:password|passwd|secret|token|api[_-]?key|secret[_-]?(?:access[_-]?)?key|密碼|密码|bearer)"
    r"[\"'`]?(?:\s?[:=：]\s?| (?=\S{24}))"
    r"[\"'`]?(?=[\w+/=!@#%^&-]{0,200}\d)(?=\S{0,200}[A-Za-z])[\w+/=!@#%^&-]{12,}+(?![(.]\w)",
}


_GUESSES = ("a signed token", "a password in a URL", "a secret value")  # these also match examples and test data


def credentials(text: str, *, certain: bool = False) -> Iterator[tuple[int, str]]:
    """The lines with something that looks like a credential, and what it looks like. Never the thing itself."""
    seen = set()
    for name, pattern in _CREDENTIALS.items():
        for found in () if certain and name in _GUESSES else re.finditer(pattern, text, re.A):
            if (line := text.count("\n", 0, found.start()) + 1) not in seen:
                seen.add(line)
                yield line, tr(name)
            if len(seen) >= 50:
                return


def check(log: Log) -> list[Problem]:
    if log.invalid:
        return []
    errors = [Problem(log.topic, "error", message, log.path, line, hint) for line, message, hint in _errors(log)]
    return errors + [Problem(log.topic, "warning", said, log.path, line, hint) for line, said, hint in _warnings(log)]


def _errors(log: Log) -> Iterator[tuple[int, str, str]]:
    if log.hints:
        lines = listed(list(map(str, log.hints)), 20)
        yield (
            log.hints[0],
            tr("the template is not filled in"),
            tr("replace each hint with what was said, or delete it: line {lines}", lines=lines),
        )
    elif not log.todos and log.doubts:
        yield 1, tr("there are no todos"), tr("list the work under `### Todos` as `- [ ] T1 ...`")
    for line, name in credentials(log.text):
        yield (
            line,
            tr("this looks like {name}", name=name),
            tr("remove it, say where it is kept, and rotate it if it was committed"),
        )


def _warnings(log: Log) -> Iterator[tuple[int, str, str]]:
    for todo in log.todos:
        if todo.state == "open" and not (todo.files or todo.owner):
            yield (
                todo.line,
                tr("{id} names no files", id=todo.id),
                tr("add `- files: ...` under it, so that overlaps are found"),
            )
        if todo.state == "open" and not (todo.accept or todo.checks or todo.owner):
            yield (
                todo.line,
                tr("{id} has no acceptance", id=todo.id),
                tr("add `- accept: ...` or `- check: ...` under it"),
            )
    for decision in log.decisions:
        words = re.sub(r"[:：]\s*`[^`]*`|`[^`]*`", "", decision.text) + decision.source.partition("\n")[2]
        if not (
            decision.withdrawn or decision.grade or cue("reason").search(words) or re.search(r"[.。，] ?\w", words)
        ):
            yield decision.line, tr("{id} gives no reason", id=decision.id), tr("add `- reason: ...` under it")
    for question in log.questions:
        if not (question.answer or question.decider or question.scouted):
            yield question.line, tr("{id} has no decider", id=question.id), tr("add `- decider: ...` under it")
    for line, text in _passages(markdown.parse(source.split(log.text)[1])):
        if (suggests := cue("suggestion").search(text)) and not vocabulary.grade(text):
            yield line, tr("a suggestion has no grade"), tr("mark it 🏆, 🔎, 📌 or 💭")
        elif suggests and vocabulary.grade(text) != "💭" and not _has_evidence(text[suggests.start() :]):
            yield line, tr("a grade has no evidence"), tr("say after it what was run or read, or lower it to 💭")


def _has_evidence(text: str) -> bool:
    """Whether anything of substance follows the grade."""
    after = re.sub(r"^[^(（🏆🔎📌]{0,30}(?:[(（][^)）]{0,40}[)）]|[🏆🔎📌])", "", text)
    return len(vocabulary.plain(after).encode()) >= 16


def _passages(blocks: list[markdown.Block]) -> Iterator[tuple[int, str]]:
    for block in blocks:
        if block.kind in ("paragraph", "item"):
            yield block.line, re.sub("<!--.*?-->", "", block.text, flags=re.S)
        if block.kind in ("list", "item"):
            yield from _passages(block.children)
