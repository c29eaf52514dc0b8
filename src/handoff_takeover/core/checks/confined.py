"""Telling the user when a command has failed only because it is confined, and what to put under `[sandbox]`."""

from pathlib import Path

from handoff_takeover import files
from handoff_takeover.config import FILE
from handoff_takeover.core.journal.records import CheckResult
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, joined, listed, phrase
from handoff_takeover.sandbox import kernel, places, refusals
from handoff_takeover.sandbox.refusals import Lacks
from handoff_takeover.text import toml_string, without_colours

_SEARCHED = 1_000_000  # bytes at the end of the output


def add_cause(ws: Workspace, broken: CheckResult, message: Words, hint: Words) -> tuple[Words, Words]:
    """The message and the hint for a failed command, with what its output shows of its confinement."""
    output = files.tail(broken.output, _SEARCHED) if Path(broken.output).is_file() else ""
    cause = explain_output(ws, output)
    if not cause:
        return message, hint
    return joined("; ", [message, cause.message]), phrase("{hint}. Otherwise, {other}", hint=cause.hint, other=hint)


def explain_output(ws: Workspace, output: str) -> Notice | None:
    """None if it shows no sign that confinement is the cause."""
    policy = ws.confinement.policy(ws.lanes_folder.path.glob("*"))
    lacks = refusals.find(without_colours(output), policy, ws.confinement.withheld())
    if kernel.is_off():
        lacks = lacks._replace(write=[], read=[])
    lines = []
    for key, names in lacks._asdict().items():
        if names:
            entries = ", ".join(map(toml_string, dict.fromkeys([*getattr(ws.config.sandbox, key), *names])))
            lines.append(f"`{key} = [{entries}]`")
    if not lines:
        return _unknown_path(output)
    hint = phrase(
        "if agents and checks may have that, put {lines} under [sandbox] in {file}",
        lines=joined(phrase(" and "), lines),
        file=FILE,
    )
    if unmade := [name for name in lacks.write if _would_become_a_folder(name)]:
        hint = phrase("make the file {names} yourself; then, {hint}", names=listed(unmade), hint=hint)
    return Notice(phrase("it is confined, and {causes}", causes=_in_words(lacks)), hint, level="error")


def _unknown_path(output: str) -> Notice | None:
    if kernel.is_off() or not refusals.is_refused_without_a_path(output):
        return None
    hint = phrase(
        "if that file is outside the worktree, add its folder to `write` under [sandbox] in {file}", file=FILE
    )
    return Notice(phrase("it is confined, and was refused a file that its output does not name"), hint, level="error")


def _would_become_a_folder(name: str) -> bool:
    """For a file such as `~/.shoprc`, which does not exist yet."""
    return not name.endswith("/") and places.names_a_folder(name) and not Path(name).expanduser().exists()


def _in_words(lacks: Lacks) -> Words:
    causes = []
    if lacks.write:
        causes.append(phrase("may not write {paths}", paths=listed(lacks.write)))
    if lacks.read:
        causes.append(phrase("may not read {paths}", paths=listed(lacks.read)))
    if lacks.env:
        causes.append(phrase("does not get your {names}", names=listed(lacks.env)))
    return joined(phrase(" and "), causes)
