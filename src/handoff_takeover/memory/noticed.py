"""What agents have noticed outside their todos. It stands until the person drops it, or makes a handoff of it.

The logs hold it once its lane has landed. Until then, and if the lane never lands, the journal does.
"""

from msgspec import Struct

from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError, nearest
from handoff_takeover.logs import entries, results
from handoff_takeover.logs.model import Log
from handoff_takeover.phrases import phrase


class Noticed(Struct):
    """Its fields are the JSON keys."""

    id: str
    topic: str
    text: str


def open_items(ws: Workspace) -> list[Noticed]:
    logs = ws.planner.logs()
    texts = [*logs.done.texts().items(), *((name, log.text) for name, log in logs.open.items())]
    found = [Noticed(name, topic, words) for topic, text in texts for name, words in results.noticed(text).items()]
    for lane in (lane for lane in ws.journal.lanes() if lane.work.noticed and not lane.landing.done):
        if (topic := lane.landing.closed_as or lane.topic) in logs.open or topic in logs.done:
            found += [
                Noticed(results.noticed_id(words), topic, words) for words in map(entries.inert, lane.work.noticed)
            ]
    copies = [log.text for log in ws.handoffs.logs().open.values()]
    gone = {name for text in (*copies, *(text for _, text in texts)) for name in results.settled(text)}
    return list({item.id: item for item in found if item.id not in gone}.values())


def require(ws: Workspace, name: str) -> Noticed:
    items = {item.id: item for item in open_items(ws)}
    if item := items.get(name.strip().capitalize()):
        return item
    raise UsageError(
        phrase("there is no noticed item `{name}`", name=name),
        nearest(name, items, phrase("`takeover status` lists them")),
    )


def log_of(ws: Workspace, item: Noticed) -> Log:
    """The one on disk that is to say what became of the item."""
    logs = ws.handoffs.logs()
    mine = [log for log in (logs.open.get(item.topic), logs.done.get(item.topic)) if log]
    if not mine:
        raise UsageError(phrase("the log of {topic} is not in this checkout", topic=item.topic), phrase("pull first"))
    return next((log for log in mine if item.id in log.text), mine[0])


def settle(ws: Workspace, item: Noticed, how: str, words: str) -> None:
    facts = [("noticed", item.text), (how, words)]
    with ws.handoffs.lock():
        entry = entries.render("settled", ws.config.language, attributes={"id": item.id}, facts=facts)
        ws.handoffs.append(log_of(ws, item), entry)
