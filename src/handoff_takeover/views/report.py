"""The report, as Markdown and as one page that fetches nothing."""

import re
import time
from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from handoff_takeover import resources
from handoff_takeover.language import tr, translate
from handoff_takeover.notice import Notice
from handoff_takeover.planning import graph
from handoff_takeover.report.lane_report import LaneReport
from handoff_takeover.report.report import Report
from handoff_takeover.report.status import for_the_person
from handoff_takeover.text import code, takeover_command, unmarked, visible
from handoff_takeover.views import account, grades
from handoff_takeover.views.page import Page, duration, fit
from handoff_takeover.views.words import counted, listed, term

LONGEST_DIFF = 200_000  # characters of one lane in the page
_LONGEST_NEEDS = (400, 200, 140, 100, 70, 40, 20)  # characters of one, less and less until all fit a terminal
_CODE = r"(?<![`\\])(`[^`]+`)(?!`)"
_NODE, _GAP, _ROW = 190, 70, 50  # pixels
_LONGEST_PAUSE = 60.0  # seconds of nothing that the timeline shows at their true length


class Node(NamedTuple):
    name: str
    label: str
    state: str
    x: int
    y: int


def markdown(report: Report) -> str:
    needs = _need_lines(report, _LONGEST_NEEDS[0])
    return resources.render("report/report.md.j2", **_values(report), needs=needs, plain=_plain)


def print_in_terminal(report: Report) -> None:
    """A terminal shows the end of a long text, so what needs the person stands there too."""
    page = _laid_out(markdown(report).split("\n"))
    if len(page.lines) >= page.console.height and for_the_person(report.status):
        for longest in _LONGEST_NEEDS:
            end = _laid_out([f"## {tr('Needs you')}", *(f"- {_plain(need)}" for need in _need_lines(report, longest))])
            if len(end.lines) < page.console.height:
                break
        page.line()
        page.lines += end.lines
    page.print()


def _laid_out(lines: list[str]) -> Page:
    page = Page()
    for line in filter(None, lines):
        mark, _, words = line.partition(" ") if line[0] in "#-" else ("", "", line)
        words = re.sub(rf"{_CODE}|\\(.)", lambda found: found[1] or found[2], words).replace("&lt;", "<")
        if mark in ("#", "##"):
            page.heading(words, "bold underline")
        else:
            page.hang("  - " if mark == "-" else "", (words, "bold" if mark == "###" else ""))
    return page


def html(report: Report, patches: Mapping[int, str], language: str) -> str:
    """`patches` are the lanes' diffs, by their numbers."""

    def diff(lane: LaneReport) -> list[str]:
        patch = patches[lane.number]
        rest = tr("`{command}` shows the rest.", command=takeover_command("show", lane.topic, "--diff"))
        return visible(patch[:LONGEST_DIFF]).split("\n") + ["…", rest] * (len(patch) > LONGEST_DIFF)

    nodes, edges = _graph(report)
    bars, seconds = _timeline(report)
    return resources.render(
        "report/report.html.j2",
        **_values(report),
        needs=_needs(report),
        unmarked=unmarked,
        weakest=grades.weakest,
        diff=diff,
        language=language,
        nodes=nodes,
        edges=edges,
        node_width=_NODE,
        bars=bars,
        ticks=[
            duration(seconds * quarter / 4) if seconds > 20 else f"{seconds * quarter / 4:.1f}s" for quarter in range(5)
        ],
        written=time.strftime("%Y-%m-%d %H:%M"),
    )


def _values(report: Report) -> dict[str, object]:
    lanes = sorted(report.lanes, key=lambda lane: grades.rank(lane.proof))
    landed = [lane for lane in lanes if lane.state in ("landed", "closed")]
    targets = listed(
        [code(name) for name in dict.fromkeys(lane.target for lane in lanes)] or [code(report.status.target)]
    )
    summary = tr(
        "{number} of {lanes} landed on {targets}. Target: {health}.",
        number=len(landed),
        lanes=counted(len(lanes), "lane"),
        targets=targets,
        health=term(report.status.health),
    )
    return {
        "report": report,
        "landed": landed,
        "others": [lane for lane in lanes if lane not in landed],
        "summary": summary
        + (tr(" Cost: ${cost_usd:.2f}, as the agents report it.", cost_usd=report.cost_usd) if report.cost_usd else ""),
        "counts": grades.counts(report.status),
        "account": account,
    }


def _needs(report: Report) -> list[Notice]:
    """A hint that is nothing but a command is shown as code."""
    needs = for_the_person(report.status)
    return [replace(need, message=translate(need.message), hint=_as_code(translate(need.hint))) for need in needs]


def _as_code(hint: str) -> str:
    return code(hint) if hint.startswith("takeover ") else hint


def _need_lines(report: Report, longest: int) -> list[str]:
    return [f"{need.topic} {unmarked(str(need.message), longest)} → {need.hint}".strip() for need in _needs(report)]


def _plain(words: str, limit: int = 0) -> str:
    """Somebody's words in a line of Markdown. Code spans stay code."""
    pieces = re.split(_CODE, unmarked(words, limit))
    marks = r"([\\`*|]|\](?=[(:]))"  # other brackets make no link, and most people read this unrendered
    escaped = (piece if number % 2 else re.sub(marks, r"\\\1", piece) for number, piece in enumerate(pieces))
    return "".join(piece if number % 2 else piece.replace("<", "&lt;") for number, piece in enumerate(escaped))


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
