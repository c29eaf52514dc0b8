"""Running commands on any commit in a clean worktree. A pass is remembered, so no code is tested twice.

Only a pass from here counts for the gate. A command may need what an earlier one has built, so a pass that left files
is skipped only if nothing has to run after it, or if those files are still there. No command ever finds the files of
one that comes after it.

A command that is cut off can leave a lock, a server or a database in the way of the next. So one whose result has
become needless still runs to its end, and only those after it are left out.
"""

import json
from collections.abc import Iterable
from itertools import takewhile

from handoff_takeover import files
from handoff_takeover.engine.checks import commands, setup
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.turns import IsOver, Place
from handoff_takeover.git import repository, working_tree, worktrees
from handoff_takeover.git.runner import GitError
from handoff_takeover.processes import Cancelled

CHECK_OUT = " ".join(["git", *worktrees.CHECK_OUT])
_MOST_KEPT = 2000  # each is an argument to git


def run(takeover: Takeover, commit: str, wanted: Iterable[str], is_over: IsOver | None = None) -> list[e.CheckResult]:
    """As `attempt`, for a failure that somebody would be blamed for."""
    return commands.alone_if_need_be(takeover, lambda alone: attempt(takeover, commit, wanted, is_over, alone=alone))


def attempt(
    takeover: Takeover,
    commit: str,
    wanted: Iterable[str],
    is_over: IsOver | None = None,
    *,
    alone: bool = False,
    on_its_own: bool = False,
    is_needless: IsOver = lambda: False,
) -> list[e.CheckResult]:
    """Run the `wanted` commands until one fails. With `on_its_own`, a pass that may rest on built files is no pass."""
    ws, is_over = takeover.ws, is_over or takeover.is_over
    keys = {command: ws.standing.pass_key(commit, command) for command in wanted if command}

    def to_run(built_by: list[str]) -> list[str]:
        known = {command: ws.state.passed.get(key) for command, key in keys.items()}
        last = max((n for n, was in enumerate(known.values()) if not was or (on_its_own and was.has_built)), default=-1)
        return [
            command
            for command, was in list(known.items())[: last + 1]
            if not was or (was.has_built and command not in built_by)
        ]

    ran: dict[str, e.CheckResult] = {}
    if to_run([]):
        with takeover.places.borrow(ws.standing.code_id(commit), is_over) as place:
            earlier = takewhile(lambda command: command not in to_run(place.built_by), keys)
            if not (set(place.built_by) <= set(earlier) and _move(takeover, place, commit)):
                place.commit, place.built_by = "", []
            due = to_run(place.built_by)
            if due and not place.commit and (broken := prepare(takeover, place, commit, is_over, alone=alone)):
                return [broken]
            for command in due:
                if is_needless():
                    raise Cancelled
                ran[command] = _run_in(takeover, place, command, keys[command], is_over, alone=alone)
                if ran[command].status != 0:
                    break
    found: list[e.CheckResult] = []
    for command, key in keys.items():
        if not e.failure(found):
            was = ws.state.passed.get(key) or e.Passed(key)
            found.append(ran.get(command) or e.CheckResult(command, 0, was.seconds, was.output))
    return found


def has_passed(takeover: Takeover, commit: str, wanted: Iterable[str]) -> bool:
    return all(takeover.ws.standing.pass_key(commit, command) in takeover.state.passed for command in wanted if command)


def prepare(
    takeover: Takeover, place: Place, commit: str, is_over: IsOver, *, alone: bool = False
) -> e.CheckResult | None:
    """Returns what failed. What `setup` made stays. What a check built goes: it could hide a missing source."""
    ws, folder = takeover.ws, takeover.ws.scratch(place.name)
    note, place.commit, place.built_by = ws.home / f"{place.name}.json", "", []
    give_port(takeover, place)
    try:
        setup.scratch_worktree(ws, place.name, commit, json.loads(note.read_bytes()) if note.exists() else ())
    except GitError as error:  # it may be one lane's fault, so it counts as a failure and a candidate is halved
        output = ws.home / "output" / f"checkout-{commit[:12]}.log"
        files.replace(output, error.output.encode(errors="replace"))
        return e.CheckResult(CHECK_OUT, 1, output=str(output))
    broken = e.failure(setup.set_up(takeover, folder, "", place.port, is_over, alone=alone))
    if ws.config.checks.setup:
        made = [path for kind, path in repository.dirty(ws.git.at(folder), ignored=True) if kind == "!!"]
        files.replace(note, json.dumps(made[:_MOST_KEPT]).encode())
    else:
        note.unlink(missing_ok=True)
    place.traces = working_tree.traces(ws.git.at(folder)) if setup.is_needed(ws, folder) else {}
    place.commit = "" if broken else commit
    return broken


def remove_spares(takeover: Takeover) -> None:
    while takeover.places.spares() and not takeover.is_over():
        with takeover.places.retire() as place:
            if place:
                takeover.ws.worktrees.remove(takeover.ws.scratch(place.name))


def give_port(takeover: Takeover, place: Place) -> None:
    with takeover.ws.journal.guard:
        place.port = 0
        place.port = commands.free_port(takeover.ws.scratch(place.name), commands.ports_in_use(takeover))


def _move(takeover: Takeover, place: Place, commit: str) -> bool:
    """Bring a worktree that is ready to another commit with the same code. Returns whether it is ready there."""
    folder = takeover.ws.scratch(place.name)
    if not (place.commit and (folder / ".git").is_file()):
        return False
    if place.commit == commit or working_tree.move(takeover.git.at(folder), commit):
        place.commit = commit
    return place.commit == commit


def _run_in(takeover: Takeover, place: Place, command: str, key: str, is_over: IsOver, *, alone: bool) -> e.CheckResult:
    folder = takeover.ws.scratch(place.name)
    ran = commands.run(takeover, command, folder, "", place.port, is_over, alone=alone)
    try:
        has_built = working_tree.traces(takeover.git.at(folder)) != place.traces
    except GitError:  # the command has broken its worktree
        has_built, place.commit = True, ""
    if ran.status == 0:
        takeover.record(e.Passed(key, False, ran.seconds, ran.output, has_built))
        place.built_by += [command] * has_built
    elif has_built:
        place.commit = ""
    return ran
