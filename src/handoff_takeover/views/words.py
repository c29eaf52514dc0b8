"""The helpers of `phrases`, translated at once. Views lay out finished text, since they measure and cut it."""

from collections.abc import Sequence

from handoff_takeover import phrases
from handoff_takeover.language import translate
from handoff_takeover.phrases import Words


def term(word: str) -> str:
    return translate(phrases.term(word))


def labelled(label: Words, words: Words) -> str:
    return translate(phrases.joined(": ", [label, words]))


def listed(names: Sequence[Words], most: int = 5) -> str:
    return translate(phrases.listed(names, most))


def counted(number: int, noun: str) -> str:
    return translate(phrases.counted(number, noun))
