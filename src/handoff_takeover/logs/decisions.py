"""What an entry's items do to a log's decisions."""

from collections import defaultdict

from handoff_takeover.logs import vocabulary
from handoff_takeover.logs.items import Item
from handoff_takeover.logs.model import TOLD, Decision, Log
from handoff_takeover.logs.outline import Entry, labelled
from handoff_takeover.logs.register import Register


class Decisions(Register[Decision]):
    letter = "D"

    def __init__(self, log: Log) -> None:
        super().__init__(log, Decision)
        self._overruled: dict[str, list[str]] = defaultdict(list)  # kept by id, since a reading may make one anew

    def apply(self, entry: Entry, section_kind: str, item: Item) -> None:
        """Add the item as a decision, or update the one that it names."""
        status = section_kind if section_kind in ("approved", "pending") else ""  # plain "Decisions" gives none
        if entry.kind != TOLD:  # what the person tells us stands as typed, even if it is "none" or "Pending: ..."
            status = _take_status_label(entry, item) or status
            if item.text and vocabulary.is_none(item.text):
                return
        decision, is_new = self.find_or_add(entry, item)
        if decision is None:  # it is unclear which one is meant, and the log has been given a doubt
            return
        if is_new or status:  # an update that gives no status leaves it as it was
            _set_approval(decision, status, item)
        self._set_fields(decision, entry, item)
        for old in self.replaced_by(item):
            old.withdrawn = True

    def _set_fields(self, decision: Decision, entry: Entry, item: Item) -> None:
        fields = item.fields
        is_struck_out = not entry.ours and item.text.startswith("~~")
        decision.withdrawn |= "withdrawn" in fields or is_struck_out
        decision.is_told |= entry.kind == TOLD
        if entry.kind == "answered" and "answer" in fields:
            decision.is_answered = decision.approved = True
            decision.answer = "" if vocabulary.is_yes(fields["answer"]) else fields["answer"]
        if entry.ours and "overruled" in fields:
            self._overruled[decision.id].append(fields["overruled"])
        decision.overruled = self._overruled[decision.id]
        decision.reason = fields.get("reason") or decision.reason or fields.get("note") or item.detail
        decision.grade = vocabulary.grade(item.source) or decision.grade


def _set_approval(decision: Decision, status: str, item: Item) -> None:
    has_unticked_box = item.box == " "
    if not (decision.is_told or decision.is_answered):  # the person's own word stays approved
        decision.approved = status != "pending" and not has_unticked_box


def _take_status_label(entry: Entry, item: Item) -> str:
    """The status that the item's own label gives, as in "Approved: use CSV", or else the bullet that groups it.

    The label is taken off the item's words, unless we wrote them.
    """
    found = labelled(item.text)
    if not found or not _status_named(found.label):
        return _status_named(item.group)
    if not entry.ours:
        item.text = found.value
    return _status_named(found.label)


def _status_named(label: str) -> str:
    means = vocabulary.meaning(label)
    if means.whole and means.kind in ("approved", "pending"):
        return means.kind
    return ""
