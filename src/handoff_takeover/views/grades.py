"""Grades of proof, as the screen and the report show them."""

from typing import get_args

from handoff_takeover.core.journal.records import Grade
from handoff_takeover.language import tr
from handoff_takeover.report.lane_status import ProofStatus
from handoff_takeover.report.status import Status
from handoff_takeover.views.words import term

ORDER: tuple[Grade, ...] = get_args(Grade)
STYLES = {"reviewed": "yellow", "tested": "cyan", "proven": "green"}


def weakest(proof: ProofStatus) -> str:
    return min(proof.todos.values(), key=ORDER.index) if proof.todos else ""


def rank(proof: ProofStatus) -> tuple[int, bool]:
    """Sorts the least proven first. Among equals, that is the one whose old tests fail."""
    return min(map(ORDER.index, proof.todos.values()), default=-1), proof.old_tests != "fail"


def counts(status: Status) -> str:
    found = [f"{number} {term(grade)}" for grade, number in status.grades.items() if any(status.grades.values())]
    return tr(", ").join(
        [*found, *([tr("{number} confirmed by you", number=len(status.confirmed))] if status.confirmed else [])]
    )
