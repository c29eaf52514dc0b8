"""A wrong command line. Typer cannot translate what it says of one, so we recognise its message and say it again."""

import re

from handoff_takeover.cli.help import placeholders
from handoff_takeover.errors import UsageError
from handoff_takeover.language import spoken
from handoff_takeover.phrases import Phrase, Words, concat, listed, phrase

_INVALID = r"Invalid value for '(?P<name>.*?)'.*?: "
# The first that matches counts. Its groups are the values of the phrase.
_FAULTS = {
    r"No such command '(?P<name>.*?)'\.": phrase("there is no command `{name}`"),
    r"No such option:? (?P<name>\S+)": phrase("there is no option `{name}`"),
    r"Missing \w+ '(?P<missing>.*?)'": phrase("{missing} is missing"),
    r"Option '(?P<name>.*?)' requires": phrase("`{name}` needs a value"),
    r"Option '(?P<name>.*?)' does not take": phrase("`{name}` takes no value"),
    _INVALID + r".* is not one of (?P<choices>.*)\.": phrase("`{name}` must be one of {choices}"),
    _INVALID + r".* is not in the range x>=(?P<least>\d+)": phrase("`{name}` must be at least {least}"),
    _INVALID + r".* is not a valid int": phrase("`{name}` must be a whole number"),
    _INVALID: phrase("`{name}` cannot have that value"),
    r"Got unexpected extra \S+ \((?P<name>.*)\)": phrase("there are too many arguments: {name}"),
}
_SUGGESTION = r"(?:\. Did you mean '|\(Possible options: )([\w-]+)"


def explain(message: str, command: str) -> UsageError:
    hint = phrase("`{command} --help` shows how it is used", command=command)
    return UsageError(message if spoken() == "en" else _in_our_words(message), hint)


def _in_our_words(message: str) -> Words:
    """A message that we do not know stays English."""
    for pattern, fault in _FAULTS.items():
        if found := re.match(pattern, message, re.S):
            values = tuple((name, _value(name, text)) for name, text in found.groupdict().items())
            return concat(Phrase(fault.template, values), _suggestion(message))
    return message


def _value(name: str, text: str) -> Words:
    if name == "missing":
        return placeholders(text)
    if name == "choices":
        return listed(re.findall("'(.*?)'", text))
    return text


def _suggestion(message: str) -> Words:
    found = re.search(_SUGGESTION, message)
    return phrase("; did you mean `{name}`?", name=found[1]) if found else ""
