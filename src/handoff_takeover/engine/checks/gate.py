"""The gate's view of the target alone."""

from handoff_takeover import files
from handoff_takeover.engine.checks import clean
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.state import Part
from handoff_takeover.errors import HandoffError
from handoff_takeover.language import tr
from handoff_takeover.text import one_line


def can_prepare(takeover: Takeover, commit: str) -> bool:
    with takeover.places.borrow(takeover.ws.standing.code_id(commit), takeover.is_over) as place:
        return not clean.prepare(takeover, place, commit, takeover.is_over)


def unprepared(broken: e.CheckResult) -> HandoffError:
    message = tr("the gate's worktree cannot be made: {output}", output=one_line(files.tail(broken.output), 300))
    return HandoffError(message, tr("mend that, then run the same command again"))


def baseline(takeover: Takeover, tip: str) -> None:
    """Before any agent is paid: does `test` pass on the target alone, and whatever else was seen to fail there?"""
    wanted = [takeover.config.checks.test, takeover.ws.standing.red_command(tip)]
    if not clean.has_passed(takeover, tip, wanted):
        takeover.record(e.Gating([]))
    broken = e.failure(clean.run(takeover, tip, wanted))
    if broken and broken.command == clean.CHECK_OUT:  # that says nothing of the code
        raise unprepared(broken)
    known = takeover.state.checked
    is_news = not (known and (known.commit, known.green) == (tip, not broken))
    if is_news or (Part.TARGET in takeover.state.stalls and not broken):
        takeover.record(e.Checked(tip, not broken, broken.command if broken else ""))
    if broken and not takeover.options.allow_red_base:
        raise HandoffError(
            tr(
                "{target} is already red: {verdict} in a fresh worktree", target=takeover.target, verdict=broken.verdict
            ),
            tr(
                "read {output} and fix that; `takeover doctor` looks for the cause. Or go on with --allow-red-base",
                output=broken.output,
            ),
        )
