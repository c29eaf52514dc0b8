"""Where things go in the two pictures of the HTML report: the graph of dependencies, and the timeline."""

from typing import NamedTuple

from handoff_takeover.planning import graph
from handoff_takeover.report.lane_report import LaneReport, Span
from handoff_takeover.report.report import Report
from handoff_takeover.views import rows
from handoff_takeover.views.page import duration, fit

_NODE_WIDTH = 190  # pixels, as are the next two
_COLUMN_WIDTH = 260
_ROW_HEIGHT = 50
_LONGEST_PAUSE = 60.0  # seconds of nothing that the timeline shows at their true length


class Node(NamedTuple):
    name: str
    label: str
    state: str
    x: int
    y: int


class Graph(NamedTuple):
    nodes: list[Node]
    edges: list[tuple[Node, Node]]  # from a topic to one that depends on it
    node_width: int = _NODE_WIDTH


class Bar(NamedTuple):
    activity: str
    left: float  # in percent of the whole timeline, as is `width`
    width: float
    length: str


class Timeline(NamedTuple):
    bars: dict[int, list[Bar]]  # by the lane's number
    ticks: list[str]


def dependency_graph(report: Report) -> Graph:
    """A column for each wave. In a column, the topics that others depend on come first."""
    needs = _drawable_dependencies(report)
    needed = set().union(*needs.values())
    states = _states(report)
    nodes = {}
    for column, wave in enumerate(graph.waves(needs)):
        for row, name in enumerate(sorted(wave, key=lambda name: name not in needed)):
            label = fit(name, 20).rstrip()
            nodes[name] = Node(name, label, states.get(name, ""), 1 + column * _COLUMN_WIDTH, 1 + row * _ROW_HEIGHT)
    edges = [(nodes[need], nodes[name]) for name in needs for need in needs[name]]
    return Graph(list(nodes.values()), edges)


def _drawable_dependencies(report: Report) -> dict[str, list[str]]:
    """Only those between the report's own topics, and none of a topic in a cycle."""
    declared = {lane.topic: lane.depends_on for lane in report.lanes} | report.unstarted
    needs = {name: [need for need in declared[name] if need in declared] for name in declared}
    for cycle in graph.cycles(needs):
        for name in cycle:
            needs[name] = []
    return needs


def _states(report: Report) -> dict[str, str]:
    of_topics = {topic.name: rows.state_of(topic, report.status) for topic in report.status.topics}
    return of_topics | {lane.topic: rows.state_in_report(lane, report.status) for lane in report.lanes}


def timeline(lanes: list[LaneReport]) -> Timeline:
    axis = _Axis([lane.timeline for lane in lanes if lane.timeline])
    bars = {lane.number: list(map(axis.bar, lane.timeline)) for lane in lanes}
    return Timeline(bars, axis.ticks())


class _Axis:
    """The time in which lanes were alive. Long pauses, such as those between takeovers, are cut out."""

    def __init__(self, timelines: list[list[Span]]) -> None:
        lives = sorted((spans[0].start, spans[-1].end) for spans in timelines)
        self._start = lives[0][0] if lives else 0.0
        self._pauses: dict[float, float] = {}  # the length of each, by the moment at which it ends
        until = self._start
        for start, end in lives:
            if start - until > _LONGEST_PAUSE:
                self._pauses[start] = start - until
            until = max(until, end)
        self._seconds = max(self._place(until), 0.001)

    def bar(self, span: Span) -> Bar:
        length = span.end - span.start
        left = 100 * self._place(span.start) / self._seconds
        return Bar(span.activity, left, 100 * length / self._seconds, duration(length))

    def ticks(self) -> list[str]:
        moments = [self._seconds * quarter / 4 for quarter in range(5)]
        if self._seconds > 20:
            return list(map(duration, moments))
        return [f"{moment:.1f}s" for moment in moments]

    def _place(self, moment: float) -> float:
        cut_out = sum(length for end, length in self._pauses.items() if end <= moment)
        return moment - self._start - cut_out
