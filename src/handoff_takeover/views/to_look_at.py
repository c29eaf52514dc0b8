"""What the person should look at in a lane's work, since nobody else has: the lines that lead the report."""

from handoff_takeover.language import tr
from handoff_takeover.report.lane_report import LaneReport
from handoff_takeover.report.shown import ReviewerSays, Shown, Side
from handoff_takeover.text import code, takeover_command, unmarked
from handoff_takeover.views import account
from handoff_takeover.views.words import listed

_LONGEST = 400  # characters of a reviewer's words, in the report
_MOST_LINES = 8  # of its reviewers, for one topic


def in_full(lane: LaneReport) -> list[str]:
    return [*_of_reviewers(lane, 0), *_of_our_own(lane, 100)]


def in_short(lane: LaneReport) -> list[str]:
    lines = _of_reviewers(lane, _LONGEST)
    show = takeover_command("show", lane.topic)
    if rest := lines[_MOST_LINES:]:
        lines = lines[:_MOST_LINES]
        lines[-1] += tr(" (and {count} more in `{command}`)", count=len(rest), command=show)
    lines += _of_our_own(lane, 6)
    if any(not each.same for each in lane.shows):
        lines.append(tr("It has a before and after, in `{command}` and `takeover report --html FILE`", command=show))
    return lines


def rank(lane: LaneReport) -> tuple[bool, bool, int]:
    """Sorts first the lanes that somebody has a doubt about, and among equals the newest."""
    is_doubted = bool(_of_reviewers(lane, 0) or any(map(_about_a_show, lane.shows)))
    return not is_doubted, not lane.proof.unguarded, -lane.number


def ending(side: Side) -> str:
    """Empty for a `show` that has ended well."""
    if side.status is None:
        return tr("timed out")
    return tr("fails (exit {status})", status=side.status) if side.status else ""


def left_out(side: Side) -> str:
    return tr("Left out, as no picture or as over a limit: {names}", names=listed(side.left_out))


def _of_reviewers(lane: LaneReport, limit: int) -> list[str]:
    """What several have said stands once."""
    lines: dict[str, str] = {}
    for review in lane.reviews:
        for words, line in _of_review(review, limit):
            lines.setdefault(words, line if review.latest else line + tr(" (in an earlier review)"))
    return list(lines.values())


def _of_review(review: ReviewerSays, limit: int) -> list[tuple[str, str]]:
    found = []
    for words in review.unchecked:
        found.append((words, tr("The reviewer could not check: {words}", words=unmarked(words, limit))))
    for words in review.unsorted:
        found.append((words, tr("The reviewer tried: {words}", words=unmarked(words, limit))))
    for words in review.remarks:
        found.append((words, tr("The reviewer remarks: {words}", words=unmarked(words, limit))))
    return found


def _of_our_own(lane: LaneReport, most: int) -> list[str]:
    lines = list(filter(None, map(_about_a_show, lane.shows)))
    if lane.proof.unguarded:
        lines.append(account.unguarded(lane, most))
    if lane.findings:
        lines.append(tr("Its findings are in {paths}", paths=listed(list(map(code, lane.findings)), most)))
    return lines


def _about_a_show(show: Shown) -> str:
    if how := ending(show.after):
        if show.before.status == show.after.status:
            return tr("On the old code and on the new, the `show` of {id} {how}", id=show.todo, how=how)
        return tr("On the new code, the `show` of {id} {how}", id=show.todo, how=how)
    if show.same:
        return tr("The `show` of {id} gives the same before and after", id=show.todo)
    return ""
