"""The first lines of our commits, in the style that the repository asks for.

Git runs no hook for the merges and reverts that we make. So the `commit-msg` hook is asked about our messages before
any agent is paid, and the first style that it accepts holds for the whole takeover.
"""

import re
from collections.abc import Callable
from functools import cached_property

from handoff_takeover.config import FILE, Config
from handoff_takeover.core.git_hooks import GitHooks
from handoff_takeover.core.journal.records import Style
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.secrets import LEFT_OUT, Secrets
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import excludes, repository
from handoff_takeover.git.runner import Git
from handoff_takeover.logs.model import LOG, Log
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.text import last_words, one_line

_CONVENTIONAL = re.compile(r"(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(\(.+?\))?!?: ")
_TYPES = ("chore: ", "build: ", "fix: ")  # the first that the hook knows is ours
_LINTERS = ("commitlint.config.*", ".commitlintrc*", ".cz.toml", "cog.toml")
_LONGEST = 72

Refusal = Callable[[str], Words]


class Subjects:
    def __init__(self, git: Git, config: Config, state: State, hooks: GitHooks, secrets: Secrets) -> None:
        self._git = git
        self._config = config
        self._state = state
        self._hooks = hooks
        self._secrets = secrets
        self._private_topics: dict[str, bool] = {}

    @property
    def style(self) -> Style:
        """If the hook accepts none, it is the one that we would have liked best."""
        return self._choice[0]

    def require_accepted(self) -> None:
        """Raises if the `commit-msg` hook would refuse our commits."""
        if error := self._choice[1]:
            raise error

    def line(self, words: str) -> str:
        """`words` begin with a verb."""
        return _line(self.style, words)

    def of_work(self, topic: str, what: str) -> str:
        return _of_work(self.style, topic, self.quote(topic, what))

    def quote(self, topic: str, words: str) -> str:
        """A log's words, for a commit message. What keeps the log out of git keeps them out too."""
        if self._is_private(topic):
            return "(see its handoff)"
        if self._secrets.may_hold_a_credential(words):
            return LEFT_OUT
        return words

    def asked_for_by(self, log: Log | None) -> str:
        """The subject that a log asks for, if any. The person wrote it for a commit, so a private log may have one."""
        return log.subject if log and not self._secrets.may_hold_a_credential(log.subject) else ""

    def refusal(self, message: str) -> Words:
        """Why the `commit-msg` hook refuses the message. Empty if it does not."""
        result = self._hooks.judge_message(self._git, message)
        if not result.status:
            return ""
        said = last_words(result.err or result.out, 300)
        return phrase('the commit-msg hook refuses "{subject}": {said}', subject=message.splitlines()[0], said=said)

    def _is_private(self, topic: str) -> bool:
        if topic not in self._private_topics:
            log = [f"{self._config.dir}/{topic}/{LOG}"]
            self._private_topics[topic] = bool(excludes.private(self._git, log))
        return self._private_topics[topic]

    @cached_property
    def _choice(self) -> tuple[Style, HandoffError | None]:
        """The style, and why the hook does not accept it. A takeover that is under way keeps its own."""
        kept = self._state.began.style
        if kept and not self._state.ended and kept.prefix.startswith(self._config.commit_prefix):
            return kept, None
        styles = _styles_to_try(self._git, self._config)
        try:
            return _first_accepted(self.refusal, styles), None
        except HandoffError as error:  # it may also hang. An undo runs no hook, and must go through all the same
            return styles[0], error


def samples(style: Style) -> list[str]:
    """One message of each kind that we write."""
    landing = f"{_line(style, 'Land Topic')}\n\n- T1 Do it.\n\nHandoff: Topic\n"
    return [_line(style, "Close Topic"), _of_work(style, "Topic", "Do it."), landing]


def _line(style: Style, words: str) -> str:
    if not style.is_conventional:
        return one_line(style.prefix + words, _LONGEST)
    # Conventional Commits want the verb in lower case, and no full stop.
    return one_line(f"{style.prefix}{words[:1].lower()}{words[1:]}", _LONGEST).rstrip(". ")


def _of_work(style: Style, topic: str, what: str) -> str:
    words = f"{topic}: {what}"
    # A topic's name may begin with a capital, so a conventional subject does not begin with it.
    return _line(style, f"Build {words}" if style.is_conventional else words)


def _first_accepted(refusal: Refusal, styles: list[Style]) -> Style:
    refusals = []
    for style in styles:
        why = _first_refusal(refusal, style)
        if not why:
            return style
        refusals.append(why)
    hint = phrase(
        "set `commit_prefix` in {file} to a beginning that the hook accepts, such as a ticket's number", file=FILE
    )
    hint = phrase("{hint}. If the hook itself is broken, `takeover doctor` looks for the cause", hint=hint)
    raise HandoffError(refusals[0], hint)


def _first_refusal(refusal: Refusal, style: Style) -> Words:
    for message in samples(style):
        if why := refusal(message):
            return why
    return ""


def _styles_to_try(git: Git, config: Config) -> list[Style]:
    plain = Style(config.commit_prefix)
    prefixes = [config.commit_prefix] if config.commit_prefix else _TYPES
    conventional = [Style(prefix, is_conventional=True) for prefix in prefixes]
    if _uses_conventional_commits(git, config):
        return [*conventional, plain]
    return [plain, *conventional]


def _uses_conventional_commits(git: Git, config: Config) -> bool:
    recent = repository.recent_subjects(git, config.dir, 30)
    is_usual = len(list(filter(_CONVENTIONAL.match, recent))) > len(recent) / 2
    return is_usual or any(any(git.folder.glob(pattern)) for pattern in _LINTERS)
