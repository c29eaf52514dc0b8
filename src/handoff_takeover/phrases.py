"""Words for the person, before they are put into any language.

    phrase("{topic} is {state}", topic="login", state=term("failed"))

A phrase keeps its English template and its values apart. It can be raised, stored in the journal and compared, and it
is the same whatever language is configured. Views translate it with `language.translate`. `str()` gives the English,
which is what agents and commit messages get.
"""

import time
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from handoff_takeover.text import one_line

TERM = "term"
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
SEPARATORS = (", ", "; ", ": ")  # between the parts of a `Joined`, these are translated: Chinese has its own marks


class Phrase(Struct, frozen=True, omit_defaults=True, tag="phrase"):
    template: str
    values: "tuple[tuple[str, Words | int | float], ...]" = ()
    context: str = ""  # `TERM` for a single word, which may be translated otherwise than inside a sentence

    def __str__(self) -> str:
        return spell(self, _in_english)


class Joined(Struct, frozen=True, tag="joined"):
    separator: "Words"
    parts: "tuple[Words, ...]"

    def __str__(self) -> str:
        return spell(self, _in_english)


Words = str | Phrase | Joined  # a plain string is somebody else's text, and is never translated


def phrase(template: str, /, **values: object) -> Phrase:
    """`template` must be a literal, so that `scripts/translations.py` finds it."""
    return Phrase(template, tuple((name, _storable(value)) for name, value in values.items()))


def term(word: str) -> Words:
    """A state, a role or a grade. `scripts/translations.py` lists them."""
    return word and Phrase(word, context=TERM)


def joined(separator: Words, parts: Iterable[Words]) -> Words:
    """Like `str.join`. Empty parts are left out."""
    given = tuple(filter(None, parts))
    return Joined(separator, given) if given else ""


def concat(*parts: Words) -> Words:
    return joined("", parts)


def with_placeholders(command: str, *names: str) -> Words:
    """A command in which each of `names`, such as TOPIC, stands for what the person types. Only those are translated.

    Each is looked for from the end, since the person's own words, which may look the same, come before it.
    """
    parts: list[Words] = []
    for name in reversed(names):
        command, found, after = command.rpartition(name)
        parts = [term(found), after, *parts]
    return concat(command, *parts)


def listed(names: Sequence[Words], most: int = 5) -> Words:
    """For example "a, b and 3 more"."""
    shown = joined(", ", names[:most])
    if len(names) <= most:
        return shown
    return concat(shown, phrase(" and {number} more", number=len(names) - most))


def counted(number: int, noun: str) -> Phrase:
    """For example "1 commit" or "2 commits". `noun` must be a literal."""
    ending = "" if number == 1 else "s"
    return Phrase(f"{{number}} {noun}{ending}", (("number", number),))


def clock_time(at: float) -> Words:
    """With the weekday, unless that is today."""
    then = time.localtime(at)
    clock = time.strftime("%H:%M", then)
    if then[:3] == time.localtime()[:3]:
        return clock
    return joined(" ", [term(WEEKDAYS[then.tm_wday]), clock])


def shortened(words: Words, limit: int) -> Words:
    """With each piece of somebody else's text in it on one line of at most `limit` characters."""
    if isinstance(words, str):
        return one_line(words, limit)
    if isinstance(words, Joined):
        return words  # we join only what is short already
    values = dict(words.values)
    for name, value in words.values:
        if isinstance(value, (str, Phrase)):
            values[name] = shortened(value, limit)
    return Phrase(words.template, tuple(values.items()), words.context)


def spell(words: Words, template_of: Callable[[Phrase], str]) -> str:
    """The finished text. `template_of` gives the template of each phrase in the language that is wanted."""
    if isinstance(words, str):
        return words
    if isinstance(words, Joined):
        separator = words.separator
        if isinstance(separator, str) and separator in SEPARATORS:
            separator = Phrase(separator)
        return spell(separator, template_of).join(spell(part, template_of) for part in words.parts)
    if not words.values:
        return template_of(words)
    values: dict[str, object] = dict(words.values)
    for name, value in words.values:
        if isinstance(value, (Phrase, Joined)):
            values[name] = spell(value, template_of)
    return template_of(words).format(**values)


def _in_english(words: Phrase) -> str:
    return words.template


def _storable(value: object) -> Words | int | float:
    return value if isinstance(value, (Phrase, Joined, int, float)) else str(value)
