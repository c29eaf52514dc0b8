"""`templates/` and `skills/`, from a wheel or a checkout."""

from functools import cache
from pathlib import Path
from threading import Lock, Thread
from typing import TYPE_CHECKING

from handoff_takeover import language, phrases, text

if TYPE_CHECKING:
    from jinja2 import Environment

_PACKAGE = Path(__file__).parent
_DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent.parent
TEMPLATES = _DATA / "templates"
SKILLS = _DATA / "skills"
_rendering = Lock()


def render(template: str, /, **values: object) -> str:
    with _rendering:  # or each lane would compile the same template at the same moment
        return _environment().get_template(template).render(values)


def compile_ahead(*templates: str) -> None:
    """In the background, while the caller waits for git."""

    def work() -> None:
        for template in templates:
            with _rendering:
                _environment().get_template(template)

    Thread(target=work).start()


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        undefined=StrictUndefined,
        autoescape=select_autoescape(["html.j2"]),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.globals.update(tr=language.tr)
    environment.filters.update(
        # These three speak the person's language. A brief prints a phrase as it is, which gives the English.
        translate=language.translate,
        term=lambda word: language.translate(phrases.term(word)),
        counted=lambda number, noun: language.translate(phrases.counted(number, noun)),
        line=lambda words, limit=0: text.one_line(str(words), limit),
        fenced=text.fenced,
        code=text.code,
        visible=lambda words: text.visible(str(words)),
        toml=text.toml_string,
    )
    return environment
