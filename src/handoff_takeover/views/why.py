"""The handoffs behind a file or a line."""

from itertools import groupby

from handoff_takeover.language import tr
from handoff_takeover.memory.why import Handoff, Why
from handoff_takeover.text import unmarked
from handoff_takeover.views import grades
from handoff_takeover.views.page import Page
from handoff_takeover.views.words import listed, term


def render(why: Why) -> Page:
    page, place = Page(), f"{why.file}:{why.line}" if why.line else why.file
    for handoff in why.handoffs:
        _handoff(page, handoff)
    if why.shallow:
        page.hang(
            "",
            tr(
                "This clone is shallow, so it cannot tell who wrote all of {place}: run `git fetch --unshallow`.",
                place=place,
            ),
        )
    elif not why.handoffs and why.commit:
        page.hang(
            "",
            tr(
                "No handoff wrote {place}. It comes from the commit {commit}: {subject}",
                place=place,
                commit=why.commit[:7],
                subject=why.subject,
            ),
        )
    elif not why.handoffs:
        page.hang("", tr("No handoff wrote {place}.", place=place) + (tr(" It is not committed.") if why.line else ""))
    if why.planned:
        page.hang("", tr("Open handoffs mean to change this file: {logs}", logs=listed(why.planned, 8)))
    return page


def _handoff(page: Page, handoff: Handoff) -> None:
    page.heading(handoff.topic, aside=unmarked(handoff.title) if handoff.title != handoff.topic else "")
    page.hang(
        "  ",
        (
            tr(
                "It wrote line {lines}, which landed as {commit}.",
                lines=_ranges(handoff.lines),
                commit=handoff.commit[:7],
            ),
            "dim",
        ),
    )
    for todo in handoff.todos:
        grade = term(todo.grade) or tr("no grade was recorded")
        page.hang(f"  {todo.id} ", unmarked(todo.text), (f"  {grade}", grades.STYLES.get(todo.grade, "dim")))
    for decision in handoff.decisions:
        assumed = "" if decision.approved else tr("  assumed, never confirmed")
        page.hang(f"  {decision.id} ", unmarked(decision.text), (assumed, "yellow"))
        if decision.reason:
            page.hang("     ", (tr("reason: "), "dim"), unmarked(decision.reason))
        for part in decision.overruled:
            page.hang("     ", (tr("no longer: {part}", part=part), "yellow"))
    for answer in handoff.answers:
        page.hang(f"  {answer.id} ", unmarked(answer.question))
        page.hang("     ", (tr("the answer: "), "dim"), unmarked(answer.answer))
    page.line("  ", (handoff.path, "cyan") if handoff.path else (tr("Its log is not in this checkout."), "yellow"))


def _ranges(lines: list[int]) -> str:
    runs = ([line for _, line in run] for _, run in groupby(enumerate(lines), lambda pair: pair[1] - pair[0]))
    return listed([f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs], 8)
