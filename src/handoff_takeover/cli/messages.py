"""`handoff sessions`, `join`, `send`, `inbox` and `ask`."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from handoff_takeover.cli.common import Json, Topic, complete_topic, read_input, show, workspace
from handoff_takeover.errors import Exit
from handoff_takeover.language import tr
from handoff_takeover.views.words import term
from handoff_takeover.wiring import open_post

if TYPE_CHECKING:
    from handoff_takeover.mail.post import Receipt
    from handoff_takeover.mail.store import Message

_UPDATE = "Status update"


def sessions(as_json: Json = False) -> None:
    """Who is working in this repository, across its worktrees."""
    from handoff_takeover.commands import messages
    from handoff_takeover.views import notices

    present = messages.sessions(workspace())
    show(as_json, {"format": 1, "sessions": present}, lambda: notices.sessions(present))


def join(
    name: Annotated[str, Argument(metavar="NAME", help="A tag such as <builder> gives the role.")],
    role: Annotated[str, Option(metavar="R", help="Such as scout, builder, reviewer or tester.")] = "",
    inbound: Annotated[Literal["accept", "hold", "refuse"] | None, Option(help="What to do with messages.")] = None,
    as_json: Json = False,
) -> None:
    """Register a conversation by hand, or change what it does with messages."""
    ws = workspace()
    session = open_post(ws).join(name, ws.here, role, inbound or "")
    choice = session.inbound or ws.config.messages.inbound
    document = {"format": 1, "name": session.name, "role": session.role, "inbound": choice}
    show(
        as_json,
        document,
        tr(
            "{name} has joined (role: {role}; inbound: {choice})",
            name=session.name,
            role=session.role or term("none"),
            choice=term(choice),
        ),
    )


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
    text = read_input("-").decode("utf-8-sig", "replace").strip() if text == "-" else text
    receipts = messages.send(workspace(), to, text, sender, fields, update=update)
    show(
        as_json,
        {"format": 1, "receipts": [receipt._asdict() for receipt in receipts]},
        "\n".join(map(_receipt, receipts)),
    )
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
    from handoff_takeover.text import command_line

    ws = workspace()
    name = messages.recipient(ws, name)
    decided = [(message, fate) for message, fate in ((release, "released"), (discard, "discarded")) if message]
    for message, fate in decided:
        messages.decide(ws, name, message, release=fate == "released")
    # The person who releases a message is not its recipient, so that reads nothing.
    new, held = [] if decided else open_post(ws).read(name), open_post(ws).held(name)
    # Only the person, who is not the caller's own mailbox, gets to read what is held.
    private = name == open_post(ws).caller(ws.here)
    said = [
        *(tr("{message} is {fate}", message=message, fate=term(fate)) for message, fate in decided),
        *map(presented, new),
    ]
    for each in held:
        words = tr("A message from {sender}", sender=each.sender) if private else presented(each)
        said.append(
            tr(
                "{words}\nis held until a person runs: {command}",
                words=words,
                command=command_line("handoff", "inbox", name, "--release", each.id),
            )
        )
    document = {
        "format": 1,
        "messages": [_entry(each) for each in new],
        "held": [_entry(each, private) for each in held],
    }
    show(as_json, document, "\n\n".join(said) or tr("No messages."))


def ask(
    topic: Topic, question: Annotated[str, Argument(metavar="QUESTION", help="What to ask.")], as_json: Json = False
) -> None:
    """Ask the conversation that wrote a handoff, in a read-only fork of it."""
    from handoff_takeover.commands import ask as asking

    outcome = asking.ask(workspace(), topic, question)
    show(as_json, {"format": 1, "topic": topic, "answer": outcome.message, "cost_usd": outcome.cost}, outcome.message)


def _entry(message: "Message", private: bool = False) -> dict[str, object]:
    return {"id": message.id, "from": message.sender, "text": "" if private else message.text, "at": message.at}


def _receipt(receipt: "Receipt") -> str:
    if receipt.status == "refused":
        return tr("refused: {to}: {reason}", to=receipt.to, reason=receipt.reason)
    after = (
        tr(" until a person releases it")
        if receipt.status == "held"
        else ""
        if receipt.live
        else tr(", who is away; it will wait")
    )
    return tr("{status}: {id} for {to}{after}", status=term(receipt.status), id=receipt.id, to=receipt.to, after=after)
