"""Checking the target alone: before agents are paid to build on it, and before a lane is blamed for a failure."""

from handoff_takeover import files
from handoff_takeover.engine.checks import checker, flaky, setup
from handoff_takeover.engine.checks.checker import Outcome
from handoff_takeover.engine.context import CheckOutage, Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.errors import HandoffError
from handoff_takeover.language import tr
from handoff_takeover.text import one_line


def run(takeover: Takeover, tip: str) -> None:
    """Raises unless `setup` and `test` pass on the target, or the user has allowed them not to."""
    takeover.record(e.Gating([]))
    outcome = checker.from_nothing(takeover, tip, [takeover.config.checks.test])
    flaky.note(takeover, tip, outcome)  # first, or the failure would be explained by its own record
    _record(takeover, tip, outcome)
    broken = outcome.failure
    if not broken or takeover.options.allow_red_base:
        return
    # At the start of a takeover the person is there to read an error. Later they may be asleep, and an outage may end.
    if not takeover.state.ended:
        message = tr(
            "no new lane opens, since {target} is red: {verdict}", target=takeover.target, verdict=broken.verdict
        )
        raise _waiting(takeover, message, broken)
    raise HandoffError(
        tr("{target} is already red: {verdict} in a fresh worktree", target=takeover.target, verdict=broken.verdict),
        tr(
            "read {output} and fix that; `takeover doctor` looks for the cause. Or go on with --allow-red-base",
            output=broken.output,
        ),
    )


def require_passing(takeover: Takeover, tip: str, broken: e.CheckResult) -> None:
    """`broken` has failed with a lane. Raises if the target fails without the lane, too."""
    wanted = commands_up_to(takeover, broken.command)
    is_excused = takeover.options.allow_red_base and broken.command != checker.CHECK_OUT
    if wanted is None or is_excused:
        return
    # If the cause of a timeout lies outside the lane, the target hangs as well, and must not keep all others waiting.
    check = checker.beside_others if broken.status is None else checker.from_nothing
    outcome = check(takeover, tip, wanted)
    if outcome.failure or (check is checker.from_nothing and _settles(takeover, tip, wanted)):
        _record(takeover, tip, outcome)
    if theirs := outcome.failure:
        message = tr(
            "waits, since {target} is red without this lane: {verdict}", target=takeover.target, verdict=theirs.verdict
        )
        raise _waiting(takeover, message, theirs)


def _waiting(takeover: Takeover, message: str, broken: e.CheckResult) -> CheckOutage:
    flaky.forget_failures(takeover)  # a command that passes again after an outage is not flaky
    hint = tr(
        "read {output}, and mend {target} or what it needs. A run keeps trying for `run.wait`. After that, run again",
        output=broken.output,
        target=takeover.target,
    )
    return CheckOutage(message, hint)


def commands_up_to(takeover: Takeover, command: str) -> list[str] | None:
    """What to run on the target to try `command` there. None for a todo's own check, which the target need not pass."""
    checks = takeover.config.checks
    if command == checks.test:
        return [command]
    if command == checks.e2e:
        return checker.listed([checks.test, command])
    if command in (checks.setup, checker.CHECK_OUT, setup.FILL_SUBMODULES):
        return []
    return None


def _settles(takeover: Takeover, tip: str, passed: list[str]) -> bool:
    """Whether the target counts as green once these commands have passed on it."""
    checks, known = takeover.config.checks, takeover.ws.standing.checked(tip)
    if known and not known.green and known.command == checks.e2e:
        return checks.e2e in passed
    return checks.test in passed or not checks.test


def _record(takeover: Takeover, tip: str, outcome: Outcome) -> None:
    broken = outcome.failure
    if broken and broken.command == checker.CHECK_OUT:  # that says nothing of the code
        message = tr("the gate's worktree cannot be made: {output}", output=one_line(files.tail(broken.output), 300))
        raise HandoffError(message, tr("mend that, then run the same command again"))
    standing = takeover.ws.standing
    checked = e.Checked(tip, not broken, broken.command if broken else "", standing.commands_id)
    known = standing.checked(tip)
    if not known or (known.green, known.command) != (checked.green, checked.command):
        takeover.record(checked)
