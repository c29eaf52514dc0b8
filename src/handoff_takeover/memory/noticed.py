"""What agents have noticed outside their todos. It stands until the person drops it, or makes a handoff of it.

The logs hold it once its lane has landed. Until then, and if the lane never lands, the journal does.
"""

from msgspec import Struct

from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError, nearest
from handoff_takeover.logs import entries, results
from handoff_takeover.logs.folder import Logs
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
    found = {item.id: item for item in (*_in_logs(texts), *_in_journal(ws, logs))}
    settled = _settled_ids(ws, texts)
    return [item for item in found.values() if item.id not in settled]


def _in_logs(texts: list[tuple[str, str]]) -> list[Noticed]:
    return [Noticed(name, topic, words) for topic, text in texts for name, words in results.noticed(text).items()]


def _in_journal(ws: Workspace, logs: Logs) -> list[Noticed]:
    """From the lanes that have not landed. A topic whose log was deleted takes its items with it."""
    found = []
    for lane in ws.journal.lanes():
        if not lane.work.noticed or lane.landing.done:
            continue
        topic = lane.landing.closed_as or lane.topic
        if topic in logs.open or topic in logs.done:
            for words in map(entries.inert, lane.work.noticed):
                found.append(Noticed(results.noticed_id(words), topic, words))
    return found


def _settled_ids(ws: Workspace, texts: list[tuple[str, str]]) -> set[str]:
    """The planner may take a log from the target, and `settle` writes to the one on disk. So both count."""
    settled = set()
    for _, text in texts:
        settled.update(results.settled(text))
    for log in ws.handoffs.logs().open.values():
        settled.update(results.settled(log.text))
    return settled


def require(ws: Workspace, name: str) -> Noticed:
    items = {item.id: item for item in open_items(ws)}
    if item := items.get(name.strip().capitalize()):
        return item
    hint = nearest(name, items, phrase("`takeover status` lists them"))
    raise UsageError(phrase("there is no noticed item `{name}`", name=name), hint)


def log_of(ws: Workspace, item: Noticed) -> Log:
    """The log on disk that is to say what became of the item."""
    logs = ws.handoffs.logs()
    candidates = list(filter(None, [logs.open.get(item.topic), logs.done.get(item.topic)]))
    if not candidates:
        raise UsageError(phrase("the log of {topic} is not in this checkout", topic=item.topic), phrase("pull first"))
    return next((log for log in candidates if item.id in log.text), candidates[0])


def settle(ws: Workspace, item: Noticed, how: str, words: str) -> None:
    facts = [("noticed", item.text), (how, words)]
    with ws.handoffs.lock():
        entry = entries.render("settled", ws.config.language, attributes={"id": item.id}, facts=facts)
        ws.handoffs.append(log_of(ws, item), entry)
