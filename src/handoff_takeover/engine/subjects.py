"""The first lines of our commits, in the style that the repository asks for.

Git runs no hook for the merges and reverts that we make. So the `commit-msg` hook is asked about our messages before
any agent is paid, and the first style that it accepts holds for the whole takeover.
"""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from handoff_takeover.config import FILE, Config
from handoff_takeover.engine.journal.events import Style
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import repository
from handoff_takeover.git.runner import Git
from handoff_takeover.language import tr
from handoff_takeover.logs import lint
from handoff_takeover.logs.model import Log
from handoff_takeover.text import last_words, one_line

_CONVENTIONAL = re.compile(r"(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(\(.+?\))?!?: ")
_TYPES = ("chore: ", "build: ", "fix: ")  # the first that the hook knows is ours
_LINTERS = ("commitlint.config.*", ".commitlintrc*", ".cz.toml", "cog.toml")
_LONGEST = 72


def subject(style: Style, words: str) -> str:
    """`words` begin with a verb. Conventional Commits want it in lower case, and no full stop."""
    if not style.is_conventional:
        return one_line(style.prefix + words, _LONGEST)
    return one_line(f"{style.prefix}{words[:1].lower()}{words[1:]}", _LONGEST).rstrip(". ")


def of_work(style: Style, topic: str, what: str) -> str:
    """A topic's name may begin with a capital, so a conventional subject does not begin with it."""
    what = quoted(what)
    return subject(style, f"Build {topic}: {what}" if style.is_conventional else f"{topic}: {what}")


def quoted(words: str) -> str:
    """A log's words, for a commit message. A log that holds a credential is not committed, so neither are they."""
    return "(left out, since it seems to hold a credential)" if any(lint.credentials(words)) else words


def given(log: Log | None) -> str:
    """The subject that a log asks for, if any."""
    return log.subject if log and quoted(log.subject) == log.subject else ""


def choose(git: Git, config: Config) -> Style:
    """Raises if the hook accepts no style that we know."""
    refusals = []
    for style in _styles(git, config):
        if not (why := next(filter(None, (refusal(git, message) for message in samples(style))), "")):
            return style
        refusals.append(why)
    hint = tr(
        "set `commit_prefix` in {file} to a beginning that the hook accepts, such as a ticket's number", file=FILE
    )
    raise HandoffError(
        refusals[0], tr("{hint}. If the hook itself is broken, `takeover doctor` looks for the cause", hint=hint)
    )


def likely(git: Git, config: Config) -> Style:
    """Without asking the hook."""
    return next(_styles(git, config))


def samples(style: Style) -> list[str]:
    landing = f"{subject(style, 'Land Topic')}\n\n- T1 Do it.\n\nHandoff: Topic\n"
    return [subject(style, "Close Topic"), of_work(style, "Topic", "Do it."), landing]


def refusal(git: Git, message: str) -> str:
    """Why the `commit-msg` hook refuses the message. Empty if it does not."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "COMMIT_EDITMSG")).write_bytes(f"{message}\n".encode(errors="replace"))
        result = git.attempt_with_limit("hook", "run", "--ignore-missing", "commit-msg", "--", str(file))
    said = last_words(result.err or result.out, 300)
    return (
        tr('the commit-msg hook refuses "{splitlines}": {said}', splitlines=message.splitlines()[0], said=said)
        if result.status
        else ""
    )


def _styles(git: Git, config: Config) -> Iterator[Style]:
    recent = repository.recent_subjects(git, config.dir, 30)
    by_history = len(recent) < 2 * sum(bool(_CONVENTIONAL.match(each)) for each in recent)
    is_conventional = by_history or any(next(git.folder.glob(pattern), None) for pattern in _LINTERS)
    if config.commit_prefix:
        styles = [Style(config.commit_prefix, False), Style(config.commit_prefix, True)]
        yield from styles[::-1] if is_conventional else styles
    else:
        conventional = [Style(prefix, True) for prefix in _TYPES]
        yield from [*conventional, Style()] if is_conventional else [Style(), *conventional]
