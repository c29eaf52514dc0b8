"""`--help`, as phrases made of what the commands declare in English. `scripts/translations.py` collects them from here.

Typer's own page has words that cannot be translated, and it wraps lines only at spaces, which Chinese does not have.
"""

import inspect
import re
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from handoff_takeover.phrases import Phrase, Words, concat, joined, phrase, with_placeholders
from handoff_takeover.views.help import Entry, Help

Parameter = TyperArgument | TyperOption


def describe(command: TyperCommand | TyperGroup, path: str) -> Help:
    """`path` is what the person types to run it, such as "takeover run"."""
    parameters = [each for each in command.params if isinstance(each, Parameter) and not each.hidden]
    arguments = [each for each in parameters if isinstance(each, TyperArgument)]
    options = [each for each in parameters if isinstance(each, TyperOption)]
    usage = [path, phrase("[OPTIONS]"), *map(_value, arguments)]
    groups: dict[Words, list[Entry]] = {}
    if isinstance(command, TyperGroup):
        usage.append(phrase("COMMAND [ARGS]..."))
        for name, each in command.commands.items():
            title = _title(each, phrase("Commands"))
            groups.setdefault(title, []).append(Entry(name, concat(*_paragraphs(each.help)[:1])))
    for argument in arguments:
        title = _title(argument, phrase("Arguments"))
        groups.setdefault(title, []).append(Entry(_value(argument), _purpose(argument)))
    for option in options:
        title = _title(option, phrase("Options"))
        groups.setdefault(title, []).append(Entry(_spellings(option), _purpose(option)))
    groups.setdefault(phrase("Options"), []).append(Entry("--help, -h", phrase("Show this message and exit.")))
    examples: list[Words] = [Phrase(line) for line in (command.epilog or "").splitlines()]
    return Help(joined(" ", usage), _paragraphs(command.help), groups, examples)


def placeholders(metavar: str) -> Words:
    """Each word in capitals is one: "TOPIC#ID" has two."""
    return with_placeholders(metavar, *re.findall("[A-Z]+", metavar))


def _paragraphs(text: str | None) -> list[Words]:
    """Each is a message of its own, and it does not matter where the source breaks its lines."""
    paragraphs = inspect.cleandoc(text or "").split("\n\n")
    return [Phrase(" ".join(paragraph.split())) for paragraph in paragraphs if paragraph]


def _title(member: Any, default: Words) -> Words:
    panel = member.rich_help_panel
    return Phrase(panel) if isinstance(panel, str) else default


def _spellings(option: TyperOption) -> Words:
    names = ", ".join([*option.opts, *option.secondary_opts])
    return names if option.is_flag else joined(" ", [names, _value(option)])


def _value(parameter: Parameter) -> Words:
    choices = getattr(parameter.type, "choices", ())
    if choices:
        return "|".join(choices)
    return placeholders(parameter.metavar or "TEXT")


def _purpose(parameter: Parameter) -> Words:
    purpose = _paragraphs(parameter.help)
    if parameter.required:
        purpose.append(phrase(" Required."))
    elif parameter.default:
        purpose.append(phrase(" Default: {value}.", value=parameter.default))
    return concat(*purpose)
