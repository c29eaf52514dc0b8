"""Checking the target alone: before agents are paid to build on it, and before a lane is blamed for a failure."""

from handoff_takeover import files
from handoff_takeover.config import Checks
from handoff_takeover.core.checks import checker, confined, flaky, setup
from handoff_takeover.core.checks.checker import Outcome
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.records import CheckResult
from handoff_takeover.core.takeover import CheckOutage, Takeover
from handoff_takeover.errors import HandoffError
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.text import one_line


def run(takeover: Takeover, tip: str) -> None:
    """Raises unless `setup` and `test` pass on the target, or the user has allowed them not to."""
    target = takeover.target
    takeover.record(e.Gating([]))
    outcome = checker.from_nothing(takeover, tip, [takeover.config.checks.test])
    flaky.note(takeover, tip, outcome)  # before the verdict is recorded, or that would explain the failure away
    _record_verdict(takeover, tip, outcome)
    broken = outcome.failure
    if not broken or takeover.options.allow_red_base:
        return
    # At the start of a takeover the person is there to read an error. Later they may be asleep, and an outage may end.
    if not takeover.state.ended:
        message = phrase("no new lane opens, since {target} is red: {verdict}", target=target, verdict=broken.verdict)
        raise _outage(takeover, message, broken)
    message = phrase("{target} is already red: {verdict} in a fresh worktree", target=target, verdict=broken.verdict)
    hint = phrase(
        "read {output} and fix that; `takeover doctor` looks for the cause. Or go on with --allow-red-base",
        output=broken.output,
    )
    if broken.tests and broken.tests.has_run_none:
        hint = phrase(
            "read {output}, and give `test` under [checks] a command that runs the project's tests",
            output=broken.output,
        )
    raise HandoffError(*confined.add_cause(takeover.ws, broken, message, hint))


def require_passing(takeover: Takeover, tip: str, broken: CheckResult) -> None:
    """`broken` has failed with a lane. Raises if the target fails without the lane, too."""
    wanted = commands_up_to(takeover.config.checks, broken.command)
    is_excused = takeover.options.allow_red_base and broken.command != checker.CHECK_OUT
    if wanted is None or is_excused:
        return
    if broken.has_timed_out:
        # If the cause lies outside the lane, the target hangs as well. That must not keep all other checks waiting.
        outcome = checker.beside_others(takeover, tip, wanted)
    else:
        outcome = checker.from_nothing(takeover, tip, wanted)
    if theirs := outcome.failure:
        _record_verdict(takeover, tip, outcome)
        message = phrase(
            "waits, since {target} is red without this lane: {verdict}", target=takeover.target, verdict=theirs.verdict
        )
        raise _outage(takeover, message, theirs)
    if not broken.has_timed_out and _shows_green(takeover, tip, wanted):
        _record_verdict(takeover, tip, outcome)


def commands_up_to(checks: Checks, command: str) -> list[str] | None:
    """What to run on the target to try `command` there. None for a todo's own check, which the target need not pass."""
    if command == checks.test:
        return [command]
    if command == checks.e2e:
        return checker.to_run([checks.test, command])
    if command in (checks.setup, checker.CHECK_OUT, setup.FILL_SUBMODULES):
        return []  # every check begins with these
    return None


def _outage(takeover: Takeover, message: Words, broken: CheckResult) -> CheckOutage:
    flaky.forget_failures(takeover)  # a command that passes again after an outage is not flaky
    hint = phrase(
        "read {output}, and mend {target} or what it needs. A run keeps trying for `run.wait`. After that, run again",
        output=broken.output,
        target=takeover.target,
    )
    return CheckOutage(*confined.add_cause(takeover.ws, broken, message, hint))


def _shows_green(takeover: Takeover, tip: str, passed: list[str]) -> bool:
    """Whether the target counts as green once these commands have passed on it."""
    checks = takeover.config.checks
    known = takeover.ws.health.verdict_on(tip)
    if known and not known.green and known.command == checks.e2e:
        return checks.e2e in passed
    return checks.test in passed or not checks.test


def _record_verdict(takeover: Takeover, tip: str, outcome: Outcome) -> None:
    broken = outcome.failure
    if broken and (broken.command == checker.CHECK_OUT or not broken.has_started):  # that says nothing of the code
        output = one_line(files.tail(broken.output), 300)
        message = phrase("the gate's worktree cannot be made: {output}", output=output)
        raise HandoffError(message, phrase("mend that, then run the same command again"))
    health = takeover.ws.health
    verdict = e.Checked(tip, not broken, broken.command if broken else "", health.commands_id, outcome.ran)
    known = health.verdict_on(tip)
    if not known or (known.green, known.command) != (verdict.green, verdict.command):
        takeover.record(verdict)
