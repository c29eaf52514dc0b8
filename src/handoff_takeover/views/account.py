"""A lane's work in words. The report gives each fact one short line, and `takeover show` gives it whole."""

from handoff_takeover.language import tr, translate
from handoff_takeover.report.lane_report import LaneReport, Ran, TodoOutcome
from handoff_takeover.text import code, takeover_command, unmarked
from handoff_takeover.views import states
from handoff_takeover.views.words import counted, labelled, listed, term

_SHORT = 100  # characters of anybody's words
_MOST_TODOS = 3


def short(lane: LaneReport) -> list[str]:
    """What should make the person look twice comes first."""
    lines = [*cautions(lane, _SHORT), *_first_todos(lane)]
    if lane.tested:
        probed = tr("; ") + _probed(lane) if lane.probing.places else ""
        lines.append(_what_passed(lane) + probed)
    if lane.rejections:
        times = counted(len(lane.rejections), "time")
        last = unmarked(translate(lane.rejections[-1].summary), _SHORT)
        lines.append(tr("Sent back {times}, last because {last}", times=times, last=last))
    if lane.answers:
        lines.append(_first_of(lane, answers(lane)[::-1]))
    if ran := _reviewer_ran(lane):
        lines.append(_first_of(lane, ran))
    if lane.agent_says:
        name = "risk" if "risk" in lane.agent_says else next(iter(lane.agent_says))
        said = unmarked(tr("({label}) ", label=term(name)) + lane.agent_says[name], _SHORT)
        lines.append(tr("The agents say, unverified: {said}", said=said))
    return lines


def cautions(lane: LaneReport, limit: int = 0) -> list[str]:
    """With a `limit`, anybody's words are cut to about that many characters, and long lists are cut too."""
    lines = _cautions_about_tests(lane, limit)
    if lane.outside_the_plan:
        paths = [labelled(code(path), why) for path, why in lane.outside_the_plan]
        lines.append(tr("Changes outside the plan: {paths}", paths=listed(paths, 4 if limit else 100)))
    if lane.flaky:
        lines.append(tr("It is flaky: {flaky} failed once, then passed on the same code", flaky=code(lane.flaky)))
    notes = lane.notes[-2:] if limit else lane.notes
    return lines + [tr("Note: {note}", note=unmarked(translate(note), 2 * limit)) for note in notes]


def built_by(lane: LaneReport) -> str:
    return tr("built by {agents}", agents=listed(lane.built_by))


def result_of(todo: TodoOutcome) -> str:
    """A todo that waits for the person's answer has the same word as a topic that does."""
    return states.shown(todo.result) if todo.result == "blocked" else todo.result


def unguarded(lane: LaneReport, most: int) -> str:
    places = listed([code(f"{place.file}:{place.line}") for place in lane.proof.unguarded], most)
    lines = counted(lane.probing.lines, "changed line")
    return tr("No test needs {number} of {lines}, at {places}", number=lane.unguarded_lines, lines=lines, places=places)


def answers(lane: LaneReport) -> list[str]:
    return [
        tr("You answered: {answer} ({question})", answer=answer, question=question)
        for question, answer in lane.answers.items()
    ]


def assumed(lane: LaneReport) -> str:
    return _first_of(lane, lane.assumed)


def we_ran(lane: LaneReport) -> list[str]:
    lines = list(map(_passed, lane.we_ran))
    for ran in lane.failed_without:
        command = code(ran.command)
        lines.append(tr("{command} fails without the change; output in {output}", command=command, output=ran.output))
    if lane.old_tests_output:
        lines.append(tr("the old tests fail on the new code; output in {output}", output=lane.old_tests_output))
    if lane.proof.old_tests == "pass":
        lines.append(tr("the old tests pass on the new code"))
    if lane.probing.places:
        lines.append(_probed(lane))
    return lines


def agents_say(lane: LaneReport) -> list[str]:
    lines = [f"{todo.id} {todo.note}" for todo in lane.todos if todo.note]
    lines += [labelled(term(name), words) for name, words in lane.agent_says.items()]
    if lane.approved_by:
        lines.append(tr("approved by {approved_by}", approved_by=lane.approved_by))
    return list(map(unmarked, lines + _reviewer_ran(lane)))


def findings(evidence: str) -> list[str]:
    """Those of a review that sent the work back."""
    return [unmarked(finding) for finding in evidence.removeprefix("- ").split("\n- ") if finding]


def _reviewer_ran(lane: LaneReport) -> list[str]:
    """An earlier review was of other code."""
    return [tr("The reviewer tried: {words}", words=words) for review in lane.reviews[:1] for words in review.ran]


def _first_todos(lane: LaneReport) -> list[str]:
    lines = []
    for todo in lane.todos[:_MOST_TODOS]:
        outcome = todo.grade if todo.result == "done" else result_of(todo)
        lines.append(labelled(f"{todo.id} {unmarked(todo.text, 70)}", term(outcome)))
    if rest := lane.todos[_MOST_TODOS:]:
        lines[-1] += tr("; and {todos} more", todos=counted(len(rest), "todo"))
    return lines


def _cautions_about_tests(lane: LaneReport, limit: int) -> list[str]:
    lines = []
    if lane.proof.old_tests == "fail":
        lines.append(_old_tests_fail(unmarked(lane.old_tests_reason, limit)))
    if lane.lost_test_count:
        names = listed(list(map(code, lane.lost_tests)), 3 if limit else 100)
        lost = tr("Tests that passed before and no longer do: {number}", number=lane.lost_test_count)
        lines.append(lost + tr(" ({note})", note=names) if names else lost)
    if lane.broken_checks:
        lines.append(tr("It breaks the check of {todos}", todos=listed(lane.broken_checks)))
    if lane.no_test_reason:
        reason = unmarked(lane.no_test_reason, limit)
        lines.append(tr("No test fails without it. The builder's reason: {reason}", reason=reason))
    return lines


def _probed(lane: LaneReport) -> str:
    places = counted(lane.probing.places, "place")
    return tr("probed {number} of {places} in the code", number=lane.probing.probed, places=places)


def _old_tests_fail(reason: str) -> str:
    if not reason:
        return tr("The old tests fail on this code. No reason was given.")
    return tr("The old tests fail on this code. The reviewer's reason: {reason}", reason=reason)


def _passed(ran: Ran) -> str:
    command = code(ran.command)
    if not ran.output:
        return tr("{command} passed earlier, on the same code", command=command)
    return tr(
        "{command} passed in {seconds:.1f} s; output in {output}",
        command=command,
        seconds=ran.seconds,
        output=ran.output,
    )


def _what_passed(lane: LaneReport) -> str:
    commands = listed([code(unmarked(ran.command, 50)) for ran in lane.we_ran], 3)
    if not commands:
        return tr("We ran nothing that passed")
    if lane.commit or lane.state in ("missing", "submitted"):
        return tr("We ran, in the gate on {tested}: {commands} passed", tested=lane.tested[:7], commands=commands)
    return tr("We ran, in the lane on {tested}: {commands} passed", tested=lane.tested[:7], commands=commands)


def _first_of(lane: LaneReport, lines: list[str]) -> str:
    """The first line, and where to find the others."""
    first = unmarked(lines[0], _SHORT)
    if len(lines) == 1:
        return first
    show = takeover_command("show", lane.topic)
    return first + tr(" (and {count} more in `{command}`)", count=len(lines) - 1, command=show)
