"""`handoff sessions`, `join`, `send`, `inbox` and `ask`."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from handoff_takeover.cli.common import Json, Topic, complete_topic, read_input, workspace
from handoff_takeover.cli.output import say, say_of_topics, show
from handoff_takeover.errors import Exit
from handoff_takeover.language import tr
from handoff_takeover.text import command_line
from handoff_takeover.views.words import term

if TYPE_CHECKING:
    from handoff_takeover.mail.post import Receipt
    from handoff_takeover.mail.store import Message

_UPDATE = "Status update"


def sessions(as_json: Json = False) -> None:
    """Who is working in this repository, across its worktrees."""
    from handoff_takeover.commands import messages
    from handoff_takeover.views import lists

    present = messages.sessions(workspace())
    show(as_json, {"format": 1, "sessions": present}, lambda: lists.sessions(present))


def join(
    name: Annotated[str, Argument(metavar="NAME", help="A tag such as <builder> gives the role.")],
    role: Annotated[str, Option(metavar="R", help="Such as scout, builder, reviewer or tester.")] = "",
    inbound: Annotated[Literal["accept", "hold", "refuse"] | None, Option(help="What to do with messages.")] = None,
    as_json: Json = False,
) -> None:
    """Register a conversation by hand, or change what it does with messages."""
    from handoff_takeover.commands import messages

    ws = workspace()
    session = messages.join(ws, name, role, inbound or "")
    choice = session.inbound or ws.config.messages.inbound
    said = tr(
        "{name} has joined (role: {role}; inbound: {choice})",
        name=session.name,
        role=session.role or term("none"),
        choice=term(choice),
    )
    say(as_json, {"format": 1, "name": session.name, "role": session.role, "inbound": choice}, said)


def send(
    to: Annotated[
        str, Argument(metavar="TO", help="A name, a topic, a role, `all` or `person`.", autocompletion=complete_topic)
    ],
    text: Annotated[str, Argument(metavar="[TEXT]", help="At most 2,000 characters; `-` reads stdin.")] = "",
    sender: Annotated[str, Option("--from", metavar="NAME", help="Default: the conversation or lane that calls.")] = "",
    update: Annotated[bool, Option("--status", help="Send one even with no field.", rich_help_panel=_UPDATE)] = False,
    owner: Annotated[str, Option(help="Default: the sender.", rich_help_panel=_UPDATE)] = "",
    changed: Annotated[str, Option(help="Default in a lane: from git.", rich_help_panel=_UPDATE)] = "",
    learned: Annotated[str, Option(help="What others should know.", rich_help_panel=_UPDATE)] = "",
    needs: Annotated[str, Option(help="What you need from them.", rich_help_panel=_UPDATE)] = "",
    risk: Annotated[str, Option(help="What could break.", rich_help_panel=_UPDATE)] = "",
    untouched: Annotated[str, Option(help="What you left alone on purpose.", rich_help_panel=_UPDATE)] = "",
    as_json: Json = False,
) -> Exit:
    """Send a short message. Exits 1 if it is refused.

    Example: handoff send billing --learned 'org_id is now tenant_id'
    """
    from handoff_takeover.commands import messages

    fields = {
        "owner": owner,
        "changed": changed,
        "learned": learned,
        "needs": needs,
        "risk": risk,
        "untouched": untouched,
    }
    if text == "-":
        text = read_input("-").decode("utf-8-sig", "replace").strip()
    ws = workspace()
    receipts = messages.send(ws, to, text, sender, fields, update=update)
    document = {"format": 1, "receipts": [receipt._asdict() for receipt in receipts]}
    told = messages.topics_told(ws, receipts)
    say_of_topics(as_json, ws, told, document, "\n".join(map(_receipt, receipts)))
    return Exit.FAILED if all(receipt.status == "refused" for receipt in receipts) else Exit.DONE


def inbox(
    name: Annotated[str, Argument(metavar="[NAME]", help="Default: the conversation or lane that calls.")] = "",
    release: Annotated[str, Option(metavar="ID", help="Let a held message through.")] = "",
    discard: Annotated[str, Option(metavar="ID", help="Drop a held message.")] = "",
    as_json: Json = False,
) -> None:
    """Read the messages that wait. Reading delivers them."""
    from handoff_takeover.commands import messages
    from handoff_takeover.mail.store import presented
    from handoff_takeover.wiring import open_post

    ws = workspace()
    post = open_post(ws)
    said = []
    if release:
        messages.decide(ws, name, release, release=True)
        said.append(tr("{message} is {fate}", message=release, fate=term("released")))
    if discard:
        messages.decide(ws, name, discard, release=False)
        said.append(tr("{message} is {fate}", message=discard, fate=term("discarded")))
    name = messages.recipient(ws, name)
    # The person who releases a message is not its recipient, so that reads nothing.
    new = [] if release or discard else post.read(name)
    held = post.held(name)
    # What is held is for the person to read, and not for the conversation that it was sent to.
    may_read_held = name != post.caller(ws.here)
    said += map(presented, new)
    said += [_held(message, name, with_text=may_read_held) for message in held]
    document = {
        "format": 1,
        "messages": [_entry(message, with_text=True) for message in new],
        "held": [_entry(message, with_text=may_read_held) for message in held],
    }
    say(as_json, document, "\n\n".join(said) or tr("No messages."))


def ask(
    topic: Topic, question: Annotated[str, Argument(metavar="QUESTION", help="What to ask.")], as_json: Json = False
) -> None:
    """Ask the conversation that wrote a handoff, in a read-only fork of it."""
    from handoff_takeover.commands import ask as asking

    outcome = asking.ask(workspace(), topic, question)
    say(as_json, {"format": 1, "topic": topic, "answer": outcome.message, "cost_usd": outcome.cost}, outcome.message)


def _held(message: "Message", recipient: str, *, with_text: bool) -> str:
    from handoff_takeover.mail.store import presented

    words = presented(message) if with_text else tr("A message from {sender}", sender=message.sender)
    release = command_line("handoff", "inbox", recipient, "--release", message.id)
    return tr("{words}\nis held until a person runs: {command}", words=words, command=release)


def _entry(message: "Message", *, with_text: bool) -> dict[str, object]:
    return {"id": message.id, "from": message.sender, "text": message.text if with_text else "", "at": message.at}


def _receipt(receipt: "Receipt") -> str:
    if receipt.status == "refused":
        return tr("refused: {to}: {reason}", to=receipt.to, reason=receipt.reason)
    after = ""
    if receipt.status == "held":
        after = tr(" until a person releases it")
    elif not receipt.live:
        after = tr(", who is away; it will wait")
    return tr("{status}: {id} for {to}{after}", status=term(receipt.status), id=receipt.id, to=receipt.to, after=after)
