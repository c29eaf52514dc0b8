"""The report, as Markdown and as one page that fetches nothing."""

import re
import time
from typing import NamedTuple

from msgspec.structs import replace

from handoff_takeover import resources
from handoff_takeover.engine.reporting.report import Report
from handoff_takeover.planning import graph
from handoff_takeover.text import one_line
from handoff_takeover.views import grades
from handoff_takeover.views.page import duration, fit

_NODE, _GAP, _ROW = 190, 70, 50  # pixels
_LONGEST_PAUSE = 60.0  # seconds of nothing that the timeline shows at their true length


class Node(NamedTuple):
    name: str
    label: str
    state: str
    x: int
    y: int


def markdown(report: Report) -> str:
    return resources.render("report/report.md.j2", report=_weakest_first(report), plain=_plain, counts=grades.counts)


def html(report: Report) -> str:
    report = _weakest_first(report)
    nodes, edges = _graph(report)
    bars, seconds = _timeline(report)
    return resources.render(
        "report/report.html.j2",
        report=report,
        nodes=nodes,
        edges=edges,
        node_width=_NODE,
        bars=bars,
        ticks=[
            duration(seconds * quarter / 4) if seconds > 20 else f"{seconds * quarter / 4:.1f}s" for quarter in range(5)
        ],
        elapsed=duration(seconds),
        written=time.strftime("%Y-%m-%d %H:%M"),
    )


def _weakest_first(report: Report) -> Report:
    return replace(report, lanes=sorted(report.lanes, key=lambda lane: grades.rank(lane.proof)))


def _plain(words: str) -> str:
    """Somebody's words in a line or a table cell of Markdown. Code spans stay code."""
    pieces = re.split(r"(?<![`\\])(`[^`|<]+`)(?!`)", one_line(words))
    escaped = (piece if number % 2 else re.sub(r"([\\`*\[\]|])", r"\\\1", piece) for number, piece in enumerate(pieces))
    return "".join(escaped).replace("<", "&lt;")


def _graph(report: Report) -> tuple[list[Node], list[tuple[Node, Node]]]:
    needs = {lane.topic: lane.depends_on for lane in report.lanes} | report.unstarted
    states = {topic.name: topic.status for topic in report.status.topics} | {
        lane.topic: lane.state for lane in report.lanes
    }
    known = {name: [need for need in wanted if need in needs] for name, wanted in needs.items()}
    for cycle in graph.cycles(known):
        known |= {name: [] for name in cycle}
    nodes = {
        name: Node(name, fit(name, 20).rstrip(), states.get(name, ""), 1 + column * (_NODE + _GAP), 1 + row * _ROW)
        for column, wave in enumerate(graph.waves(known))
        for row, name in enumerate(sorted(wave, key=lambda name: not any(name in wanted for wanted in known.values())))
    }
    return list(nodes.values()), [(nodes[need], nodes[name]) for name, wanted in known.items() for need in wanted]


def _timeline(report: Report) -> tuple[list[list[tuple[str, float, float, str]]], float]:
    """Each lane's bars, in percent of the whole. The time between takeovers is cut out."""
    lives = sorted((lane.timeline[0].start, lane.timeline[-1].end) for lane in report.lanes if lane.timeline)
    cuts, until = [], lives[0][0] if lives else 0.0
    for start, end in lives:
        cuts.append((start, start - until if start - until > _LONGEST_PAUSE else 0.0))
        until = max(until, end)

    def at(moment: float) -> float:
        return moment - lives[0][0] - sum(length for start, length in cuts if start <= moment)

    whole = max(at(until), 0.001) if lives else 0.0
    return [
        [
            (s.activity, 100 * at(s.start) / whole, 100 * (s.end - s.start) / whole, duration(s.end - s.start))
            for s in lane.timeline
        ]
        for lane in report.lanes
    ], whole
