"""Which decisions lose when the person settles a contradiction. Pure."""

from typing import NamedTuple

from handoff_takeover.logs import entries, quotes
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import Decision, Log
from handoff_takeover.planning import questions
from handoff_takeover.planning.plan import Plan
from handoff_takeover.planning.questions import Ask, Setting


class Overruled(NamedTuple):
    decision: Decision
    part: str  # its words that were contradicted

    def withdrawal(self, answer: str) -> Line:
        """Only the contradicted part goes, unless the decision says nothing else."""
        if quotes.stands_in(quotes.bare(self.part), self.decision.text):
            return Line(self.decision.id, fields=[("withdrawn", answer)])
        return Line(self.decision.id, fields=[("overruled", self.part)])


def losing_sides(plan: Plan, ask: Ask, logs: list[Log], keep: str) -> dict[str, list[Overruled]]:
    """By topic. With no topic to keep, every side loses. A side that stood only in prose has no decisions."""
    if ask.kind != "contradiction":
        return {}
    clashes = questions.clashes(plan.topics[name].log for name in ask.topics)
    if ask.id in clashes:
        key, settings = clashes[ask.id]
        return _losers_of_key(logs, key, settings, keep)
    return {log.topic: _decisions_quoted(log, ask) for log in logs if log.topic != keep}


def _losers_of_key(logs: list[Log], key: str, settings: list[Setting], keep: str) -> dict[str, list[Overruled]]:
    """A topic that gives the key the same value as the kept one wins with it."""
    values = {setting.log.topic: setting.value for setting in settings}
    return {log.topic: _decisions_setting(log, key) for log in logs if values[log.topic] != values.get(keep)}


def _decisions_setting(log: Log, key: str) -> list[Overruled]:
    setting = [decision for decision in _in_force(log) if key in dict(questions.keyed(decision))]
    return [Overruled(decision, entries.spans(questions.spelling(decision, key))) for decision in setting]


def _decisions_quoted(log: Log, ask: Ask) -> list[Overruled]:
    """The decisions that a scout's quote is from."""
    quoted = [source.quote for source in ask.sources if source.topic == log.topic]
    found = []
    for decision in _in_force(log):
        for quote in quoted:
            if quotes.overlap(decision.text, quote) or quotes.overlap(decision.source, quote):
                found.append(Overruled(decision, quote))
    return found


def _in_force(log: Log) -> list[Decision]:
    return [decision for decision in log.decisions if not decision.withdrawn]
