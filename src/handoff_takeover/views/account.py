"""A lane's work in words. The report gives each fact one short line, and `takeover show` gives it whole."""

from handoff_takeover.language import tr, translate
from handoff_takeover.report.lane_report import LaneReport
from handoff_takeover.text import code, takeover_command, unmarked
from handoff_takeover.views.words import counted, listed, term

_SHORT = 100  # characters of anybody's words
_MOST_TODOS = 3


def short(lane: LaneReport) -> list[str]:
    """What should make the person look twice comes first."""
    lines = cautions(lane, _SHORT)
    lines += [
        f"{todo.id} {unmarked(todo.text, 70)}: {term(todo.grade if todo.result == 'done' else todo.result)}"
        for todo in lane.todos[:_MOST_TODOS]
    ]
    if len(lane.todos) > _MOST_TODOS:
        lines[-1] += tr("; and {todos} more", todos=counted(len(lane.todos) - _MOST_TODOS, "todo"))
    if lane.tested:
        lines.append(_we_ran(lane))
    if lane.rejections:
        last = lane.rejections[-1].summary
        lines.append(
            tr(
                "Sent back {times}, last because {last}",
                times=counted(len(lane.rejections), "time"),
                last=unmarked(translate(last), _SHORT),
            )
        )
    lines += [_first_of(lane, answers(lane)[::-1])] if lane.answers else []
    if name := "risk" if "risk" in lane.agent_says else next(iter(lane.agent_says), ""):
        said = f"({term(name)}) {lane.agent_says[name]}"
        lines.append(tr("The agents say, unverified: {said}", said=unmarked(said, _SHORT)))
    return lines


def cautions(lane: LaneReport, limit: int = 0) -> list[str]:
    lines = []
    if lane.proof.old_tests == "fail" and lane.old_tests_reason:
        lines.append(
            tr(
                "The old tests fail on this code. The reviewer's reason: {old_tests_reason}",
                old_tests_reason=unmarked(lane.old_tests_reason, limit),
            )
        )
    elif lane.proof.old_tests == "fail":
        lines.append(tr("The old tests fail on this code. No reason was given."))
    if lane.no_test_reason:
        lines.append(
            tr(
                "No test fails without it. The builder's reason: {no_test_reason}",
                no_test_reason=unmarked(lane.no_test_reason, limit),
            )
        )
    if lane.outside_the_plan:
        paths = [f"{code(path)}: {translate(why)}" for path, why in lane.outside_the_plan]
        lines.append(tr("Changes outside the plan: {paths}", paths=listed(paths, 4 if limit else 100)))
    if lane.flaky:
        lines.append(tr("It is flaky: {flaky} failed once, then passed on the same code", flaky=code(lane.flaky)))
    notes = lane.notes[-2:] if limit else lane.notes
    return lines + [tr("Note: {note}", note=unmarked(translate(note), 2 * limit)) for note in notes]


def answers(lane: LaneReport) -> list[str]:
    return [
        tr("You answered: {answer} ({question})", answer=answer, question=question)
        for question, answer in lane.answers.items()
    ]


def assumed(lane: LaneReport) -> str:
    return _first_of(lane, lane.assumed)


def we_ran(lane: LaneReport) -> list[str]:
    lines = [
        tr(
            "{command} passed in {seconds:.1f} s; output in {output}",
            command=code(ran.command),
            seconds=ran.seconds,
            output=ran.output,
        )
        if ran.output
        else tr("{command} passed earlier, on the same code", command=code(ran.command))
        for ran in lane.we_ran
    ]
    lines += [
        tr("{command} fails without the change; output in {output}", command=code(ran.command), output=ran.output)
        for ran in lane.failed_without
    ]
    lines += (
        [tr("the old tests fail on the new code; output in {old_tests_output}", old_tests_output=lane.old_tests_output)]
        if lane.old_tests_output
        else []
    )
    return lines + [tr("the old tests pass on the new code")] * (lane.proof.old_tests == "pass")


def agents_say(lane: LaneReport) -> list[str]:
    lines = [f"{todo.id} {todo.note}" for todo in lane.todos if todo.note]
    lines += [f"{term(name)}: {words}" for name, words in lane.agent_says.items()]
    lines += [tr("approved by {approved_by}", approved_by=lane.approved_by)] if lane.approved_by else []
    return [unmarked(line) for line in (*lines, *lane.reviewer_says)]


def findings(evidence: str) -> list[str]:
    """Those of a review that sent the work back."""
    return [unmarked(finding) for finding in evidence.removeprefix("- ").split("\n- ") if finding]


def _we_ran(lane: LaneReport) -> str:
    commands = listed([code(unmarked(ran.command, 50)) for ran in lane.we_ran], 3)
    if not commands:
        return tr("We ran nothing that passed")
    if lane.commit or lane.state in ("missing", "submitted"):
        return tr("We ran, in the gate on {tested}: {commands} passed", tested=lane.tested[:7], commands=commands)
    return tr("We ran, in the lane on {tested}: {commands} passed", tested=lane.tested[:7], commands=commands)


def _first_of(lane: LaneReport, lines: list[str]) -> str:
    more = tr(" (and {count} more in `{command}`)", count=len(lines) - 1, command=takeover_command("show", lane.topic))
    return unmarked(lines[0], _SHORT) + (more if lines[1:] else "")
