"""Grades of proof, as the screen and the report show them."""

from typing import get_args

from handoff_takeover.core.journal.records import Grade
from handoff_takeover.language import tr
from handoff_takeover.report.lane_status import ProofStatus
from handoff_takeover.report.status import Status
from handoff_takeover.views.words import term

ORDER: tuple[Grade, ...] = get_args(Grade)
_STYLES = {"reviewed": "yellow", "tested": "cyan", "proven": "green"}


def weakest(proof: ProofStatus) -> str:
    return min(proof.todos.values(), key=ORDER.index, default="")


def rank(proof: ProofStatus) -> tuple[int, bool]:
    """Sorts the least proven first. Among equals, that is the one whose old tests fail."""
    return min(map(ORDER.index, proof.todos.values()), default=-1), proof.old_tests != "fail"


def style(grade: str) -> str:
    return _STYLES.get(grade, "dim")


def counts(status: Status) -> str:
    """Empty while no todo is finished."""
    found = []
    if any(status.grades.values()):
        found = [tr("{number} {grade}", number=number, grade=term(grade)) for grade, number in status.grades.items()]
    if status.confirmed:
        found.append(tr("{number} confirmed by you", number=len(status.confirmed)))
    return tr(", ").join(found)
