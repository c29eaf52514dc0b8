"""The report, as Markdown and as one page that fetches nothing."""

import re
import time
from collections.abc import Mapping
from functools import partial

from msgspec.structs import replace

from handoff_takeover import resources
from handoff_takeover.language import tr, translate
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Phrase, Words
from handoff_takeover.report.lane_report import LaneReport
from handoff_takeover.report.report import Report
from handoff_takeover.report.status import for_the_person
from handoff_takeover.text import code, takeover_command, unmarked, visible
from handoff_takeover.views import account, charts, grades, rows, to_look_at
from handoff_takeover.views.embedding import Embedder
from handoff_takeover.views.page import Page
from handoff_takeover.views.words import counted, listed, term

LONGEST_DIFF = 200_000  # characters of one lane in the page
_LONGEST_NEEDS = (400, 200, 140, 100, 70, 40, 20)  # characters of one, less and less until all fit a terminal
_STOPPED = ("undone", "abandoned", "dropped")
_CODE_SPAN = r"(?<![`\\])(`[^`]+`)(?!`)"
_MARK = r"([\\`*|]|\](?=[(:]))"  # other brackets make no link, and most people read the report unrendered


def markdown(report: Report) -> str:
    needs = _need_lines(report, _LONGEST_NEEDS[0])
    return resources.render("report/report.md.j2", **_shared_values(report), needs=needs, plain=_escape)


def for_the_terminal(report: Report) -> Page:
    """A terminal shows the end of a long text, so what needs the person stands there too."""
    page = _lay_out(markdown(report).split("\n"))
    if len(page.lines) >= page.console.height and for_the_person(report.status):
        page.line()
        page.lines += _needs_on_one_screen(report).lines
    return page


def html(report: Report, patches: Mapping[int, str], language: str) -> str:
    """`patches` are the lanes' diffs, by their numbers."""
    return resources.render(
        "report/report.html.j2",
        **_shared_values(report),
        needs=_needs(report),
        unmarked=unmarked,
        embed=Embedder().address,
        weakest=grades.weakest,
        diff=lambda lane: _diff_lines(lane, patches[lane.number]),
        language=language,
        graph=charts.dependency_graph(report),
        timeline=charts.timeline(report.lanes),
        written=time.strftime("%Y-%m-%d %H:%M"),
    )


def _shared_values(report: Report) -> dict[str, object]:
    """What both templates need."""
    lanes = sorted(_standing(report.lanes), key=lambda lane: grades.rank(lane.proof))
    landed = [lane for lane in lanes if lane.state in ("landed", "closed")]
    return {
        "report": report,
        "landed": landed,
        "others": [lane for lane in lanes if lane not in landed],
        "summary": _summary(report, lanes, len(landed)),
        "counts": grades.counts(report.status),
        "state_of_lane": partial(rows.state_in_report, status=report.status),
        "state_of_topic": partial(rows.state_of, status=report.status),
        "listed": listed,
        "account": account,
        "to_look_at": to_look_at,
        "most_doubtful_first": sorted((lane for lane in lanes if lane.state not in _STOPPED), key=to_look_at.rank),
    }


def _standing(lanes: list[LaneReport]) -> list[LaneReport]:
    """A lane that has stopped says nothing once its topic has another. Nor does an undo that the person has dropped."""
    lanes = [lane for lane in lanes if not (lane.is_undo and lane.state == "dropped")]
    latest = {lane.topic: lane for lane in lanes}
    return [lane for lane in lanes if lane.state not in _STOPPED or lane is latest[lane.topic]]


def _summary(report: Report, lanes: list[LaneReport], landed: int) -> str:
    targets = dict.fromkeys(lane.target for lane in lanes) or [report.status.target]
    summary = tr(
        "{number} of {lanes} landed on {targets}. Target: {health}.",
        number=landed,
        lanes=counted(len(lanes), "lane"),
        targets=listed(list(map(code, targets))),
        health=term(report.status.health),
    )
    if report.status.unconfined:
        summary += tr(" Agents and checks ran unconfined.")
    if report.cost_usd:
        summary += tr(" Cost: ${cost_usd:.2f}, as the agents report it.", cost_usd=report.cost_usd)
    return summary


def _diff_lines(lane: LaneReport, patch: str) -> list[str]:
    lines = visible(patch[:LONGEST_DIFF]).split("\n")
    if len(patch) > LONGEST_DIFF:
        lines += ["…", tr("`{command}` shows the rest.", command=takeover_command("show", lane.topic, "--diff"))]
    return lines


def _needs(report: Report) -> list[Notice]:
    """Translated, with each hint as Markdown."""
    needs = for_the_person(report.status)
    return [replace(need, message=translate(need.message), hint=_hint_as_markdown(need.hint)) for need in needs]


def _hint_as_markdown(hint: Words) -> str:
    """A bare command is shown as code. It is never a phrase, so this is the same in every language."""
    said = translate(hint)
    if not isinstance(hint, Phrase) and said.startswith("takeover "):
        return code(said)
    return said


def _need_lines(report: Report, longest: int) -> list[str]:
    return [f"{need.topic} {unmarked(str(need.message), longest)} → {need.hint}".strip() for need in _needs(report)]


def _needs_on_one_screen(report: Report) -> Page:
    """Messages are cut as far as it takes. Hints hold the commands, so they stay whole."""
    for longest in _LONGEST_NEEDS:
        bullets = [f"- {_escape(need)}" for need in _need_lines(report, longest)]
        page = _lay_out([f"## {tr('Needs you')}", *bullets])
        if len(page.lines) < page.console.height:
            break
    return page


def _lay_out(lines: list[str]) -> Page:
    """For the Markdown of our own template, which has only headings, bullets and paragraphs, each on one line."""
    page = Page()
    for line in filter(None, lines):
        match _unescape(line).split(" ", 1):
            case ["#" | "##", title]:
                page.heading(title, "bold underline")
            case ["###", title]:
                page.hang("", (title, "bold"))
            case ["-", item]:
                page.hang("  - ", item)
            case _:
                page.hang("", _unescape(line))
    return page


def _escape(words: str, limit: int = 0) -> str:
    """Somebody's words in a line of Markdown. Code spans stay code."""
    pieces = re.split(_CODE_SPAN, unmarked(words, limit))  # every second piece is a code span
    pieces[::2] = [re.sub(_MARK, r"\\\1", prose).replace("<", "&lt;") for prose in pieces[::2]]
    return "".join(pieces)


def _unescape(line: str) -> str:
    return re.sub(rf"{_CODE_SPAN}|\\(.)", lambda found: found[1] or found[2], line).replace("&lt;", "<")
