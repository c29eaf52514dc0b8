"""The language that we speak to the person. English is in the code, and `locale/` has its translations.

Only the edges translate: views, the command line, and the text that we write into logs and pull requests. All other
code makes `phrases`. What agents read, commit messages, commands, and JSON's keys and enumerated values stay English.
"""

import os
from functools import cache
from typing import TYPE_CHECKING

from handoff_takeover.phrases import Phrase, Words, phrase, spell

if TYPE_CHECKING:
    import gettext

_language = "en"


def speak(language: str) -> None:
    global _language
    _language = language


def spoken() -> str:
    return _language


def translate(words: Words) -> str:
    return spell(words, _template_of)


def tr(template: str, /, **values: object) -> str:
    """Makes a phrase and translates it at once."""
    return translate(phrase(template, **values))


def _template_of(words: Phrase) -> str:
    if _language == "en" or not words.template:
        return words.template
    if words.context:
        return _catalog(_language).pgettext(words.context, words.template)
    return _catalog(_language).gettext(words.template)


@cache
def _catalog(language: str) -> "gettext.NullTranslations":
    """Loaded for the first phrase, so that a command which says none does not pay for it."""
    import gettext

    folder = os.path.join(os.path.dirname(__file__), "locale")
    return gettext.translation("messages", folder, [language.replace("-", "_")])
