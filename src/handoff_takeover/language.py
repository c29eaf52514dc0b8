"""The language that we speak to the person. English is in the code, and `locale/` has its translations.

What agents read, commit messages, commands, and JSON's keys and enumerated values are never translated.
"""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import gettext

_catalog: "gettext.NullTranslations | None" = None


def speak(language: str) -> None:
    global _catalog
    _catalog = None
    if language != "en":
        import gettext

        folder = os.path.join(os.path.dirname(__file__), "locale")
        _catalog = gettext.translation("messages", folder, [language.replace("-", "_")])


def is_translating() -> bool:
    return _catalog is not None


def tr(message: str, /, **values: object) -> str:
    """`message` in the person's language, with `values` in its `{fields}`."""
    message = _catalog.gettext(message) if _catalog and message else message
    return message.format(**values) if values else message


def later(message: str) -> str:
    """Marks a constant for translation. It is made before the language is known, so `tr` is called where it is used."""
    return message


def term(word: str) -> str:
    """A state, a role or a grade, as the screen shows it. `scripts/translations.py` lists them."""
    return _catalog.pgettext("term", word) if _catalog and word else word
