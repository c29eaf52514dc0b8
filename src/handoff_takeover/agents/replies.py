"""What each role answers. These types are the protocol, and the source of the JSON schemas."""

from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from handoff_takeover.agents import json_in_prose
from handoff_takeover.config import Role
from handoff_takeover.errors import UsageError
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.text import one_line

LARGEST = 2_000_000  # bytes
MOST_ITEMS = 20  # of what one reply has noticed, or has tried
LONGEST_ITEM = 2000  # characters
_NOTHING = ("", "none", "nothing", "n/a", "無")
# The brief asks for a list of sentences. Other shapes are accepted too, since a malformed reply costs an attempt.
Noticed = list[str | dict[str, Any] | None] | str | None


class TodoResult(Struct):
    id: str
    result: Literal["done", "no_change", "blocked"] = "done"
    note: str = ""


class BuilderReply(Struct):
    todos: list[TodoResult] = []
    learned: str = ""
    needs: str = ""
    risk: str = ""
    untouched: str = ""
    no_test: str | None = None  # why no test fits this change
    noticed: Noticed = None


class ReviewerReply(Struct):
    verdict: Literal["approve", "changes"]
    findings: list[str] = []
    old_tests: str | None = None  # why it is right that old tests fail on the new code
    noticed: Noticed = None
    tried: dict[str, Any] | list[Any] | str | None = None


class Tried(Struct, omit_defaults=True):
    """What a reviewer says of using the work."""

    ran: list[str] = []  # each with what it saw
    unchecked: list[str] = []
    unsorted: list[str] = []  # what came in another shape than the brief asks for, and so may be either


class Quoted(Struct):
    topic: str
    quote: str = ""


class ReadTodo(Struct):
    id: str = ""
    text: str = ""
    state: Literal["open", "done", "dropped"] | None = None  # left out: as the parser has it
    owner: str = ""
    files: list[str] = []
    avoid: list[str] = []
    accept: str = ""
    check: str = ""
    quote: str = ""


class ReadDecision(Struct):
    id: str = ""
    text: str = ""
    approved: bool = True
    quote: str = ""


class LeftOut(Struct):
    quote: str = ""
    reason: str = ""


class ReadTopic(Struct):
    name: str
    branch: str = ""
    depends_on: list[Quoted] = []
    todos: list[ReadTodo] | None = None
    decisions: list[ReadDecision] | None = None
    left_out: list[LeftOut] = []


class ReadQuestion(Struct):
    id: str = ""
    text: str = ""
    kind: Literal["open", "contradiction"] = "open"
    answer: str = ""
    blocks: list[str] = []
    sides: list[Quoted] = []


class ScoutReply(Struct):
    topics: list[ReadTopic] = []
    questions: list[ReadQuestion] = []


class _AnyTopics(Struct):
    topics: list[dict[str, Any]] = []
    questions: list[ReadQuestion] = []


Reply = TypeVar("Reply", BuilderReply, ReviewerReply, _AnyTopics)
_TYPES: dict[Role, type] = {"builder": BuilderReply, "reviewer": ReviewerReply, "scout": ScoutReply}


def noticed_in(reply: BuilderReply | ReviewerReply) -> list[str]:
    """What the agent noticed beside its job, one line for each item."""
    items = reply.noticed if isinstance(reply.noticed, list) else [reply.noticed]
    return _as_lines([": ".join(map(str, item.values())) if isinstance(item, dict) else item for item in items])


def tried_in(reply: ReviewerReply) -> Tried | None:
    if not reply.tried:
        return None
    if not isinstance(reply.tried, dict):
        return Tried(unsorted=_as_lines(reply.tried))
    by_key = {key: _as_lines(value) for key, value in reply.tried.items()}
    tried = Tried(by_key.pop("ran", []), by_key.pop("unchecked", []))
    tried.unsorted = _as_lines([f"{key}: {line}" for key, lines in by_key.items() for line in lines])
    return tried


def _as_lines(said: object) -> list[str]:
    items = said if isinstance(said, list) else [said]
    lines = [one_line(_as_text(item), LONGEST_ITEM) for item in items]
    return [line for line in lines if line.casefold().strip(".。") not in _NOTHING][:MOST_ITEMS]


def _as_text(item: object) -> str:
    if isinstance(item, dict):
        return "; ".join(f"{key}: {value}" for key, value in item.items() if value)
    return str(item or "")


def parse(data: bytes, kind: type[Reply]) -> Reply:
    """`data` is a reply file or a model's closing words. Either may have prose or a code fence around the object."""
    if len(data) > LARGEST:
        raise _unusable(phrase("the reply is over the limit of 2 MB"))
    try:
        return msgspec.json.decode(_without_prose(data.decode("utf-8-sig"), kind), type=kind)
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError) as error:
        raise _unusable(phrase("the reply is malformed: {error}", error=error)) from None


def _without_prose(text: str, kind: type) -> str:
    """If the text holds no object that could be the reply, all of it is returned, for the decoder to find fault."""
    candidates = json_in_prose.objects_with(_keys(kind), text)
    if len(candidates) > 1:
        raise _unusable(phrase("the reply is ambiguous: it holds JSON objects that differ"))
    return candidates[0] if candidates else text


def _keys(kind: type) -> set[str]:
    return {field.name for field in msgspec.structs.fields(kind)}


def _unusable(why: Words) -> UsageError:
    return UsageError(why, phrase("send one JSON object, in the form that the brief shows"))


def parse_reading(data: bytes) -> tuple[ScoutReply, dict[str, Words]]:
    """The well-formed part of a scout's reply, and by topic what is wrong with the rest."""
    loose = parse(data, _AnyTopics)
    reply = ScoutReply(questions=loose.questions)
    faults: dict[str, Words] = {}
    for topic in loose.topics:
        try:
            reply.topics.append(msgspec.convert(topic, ReadTopic))
        except msgspec.ValidationError as error:
            faults[str(topic.get("name", ""))] = phrase("its part of the reply is malformed: {error}", error=error)
    return reply, faults


def in_message(message: str, role: Role) -> bytes:
    """A model's closing words, for `parse`. Empty if they are only prose."""
    if not json_in_prose.objects_with(_keys(_TYPES[role]), message):
        return b""
    return message.encode(errors="replace")


def schema(role: Role) -> dict[str, Any]:
    """The JSON schema of a role's reply. A tool's schema must have an object at its root, where msgspec has a $ref."""
    whole = msgspec.json.schema(_TYPES[role])
    root: dict[str, Any] = whole["$defs"].pop(_TYPES[role].__name__)
    if whole["$defs"]:
        root["$defs"] = whole["$defs"]
    return root
