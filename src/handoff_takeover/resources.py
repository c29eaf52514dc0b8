"""`templates/` and `skills/`, from a wheel or a checkout."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from handoff_takeover import text

if TYPE_CHECKING:
    from jinja2 import Environment

_PACKAGE = Path(__file__).parent
_DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent.parent
TEMPLATES = _DATA / "templates"
SKILLS = _DATA / "skills"


def render(template: str, /, **values: object) -> str:
    return _environment().get_template(template).render(values)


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
    environment.filters.update(
        line=text.one_line, fenced=text.fenced, code=text.code, visible=text.visible, counted=text.counted
    )
    return environment
