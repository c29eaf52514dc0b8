"""The gate: commands run on a commit in a clean worktree. A pass is remembered, so no code is tested twice."""

import json
from collections.abc import Iterable

from handoff_takeover import files
from handoff_takeover.engine.checks import commands, setup
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.state import Part
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import repository, worktrees
from handoff_takeover.git.runner import GitError

CHECK_OUT = " ".join(["git", *worktrees.CHECK_OUT])
_MOST_KEPT = 2000  # each is an argument to git


def run(takeover: Takeover, commit: str, wanted: Iterable[str], *starting: e.Event) -> list[e.CheckResult]:
    """Run the `wanted` commands on `commit` until one fails. One that has passed on this very code is not run again.

    `starting` is recorded if anything has to run.
    """
    ran: list[e.CheckResult] = []
    folder, port = takeover.ws.scratch("gate"), 0
    for command in dict.fromkeys(filter(None, wanted)):
        key = takeover.ws.standing.pass_key(commit, command)
        if key in takeover.state.passed:
            ran.append(e.CheckResult(command))
            continue
        if not port:
            takeover.record(*starting)
            port = commands.free_port(folder, commands.ports_in_use(takeover.ws))
            if broken := e.failure(_ready_gate(takeover, commit, port)):
                return [*ran, broken]
        ran.append(commands.run(takeover, command, folder, "", port))
        if ran[-1].status != 0:
            break
        takeover.record(e.Passed(key))
    return ran


def can_prepare(takeover: Takeover, commit: str) -> bool:
    port = commands.free_port(takeover.ws.scratch("gate"), commands.ports_in_use(takeover.ws))
    return not e.failure(_ready_gate(takeover, commit, port))


def _ready_gate(takeover: Takeover, commit: str, port: int) -> list[e.CheckResult]:
    """What `setup` made stays, so that it is paid for once. What a check built goes: it could hide a missing source."""
    note = takeover.ws.home / "gate.json"
    try:
        folder = setup.scratch_worktree(
            takeover.ws, "gate", commit, json.loads(note.read_bytes()) if note.exists() else ()
        )
    except GitError as error:  # it may be one lane's fault, so it counts as a failure and the candidate is halved
        output = takeover.ws.home / "output" / f"checkout-{commit[:12]}.log"
        files.replace(output, error.output.encode(errors="replace"))
        return [e.CheckResult(CHECK_OUT, 1, output=str(output))]
    ran = setup.set_up(takeover, folder, "", port)
    if takeover.config.checks.setup:
        made = [path for kind, path in repository.dirty(takeover.git.at(folder), ignored=True) if kind == "!!"]
        files.replace(note, json.dumps(made[:_MOST_KEPT]).encode())
    else:
        note.unlink(missing_ok=True)
    return ran


def baseline(takeover: Takeover, tip: str) -> None:
    """Before any agent is paid: does `test` pass on the target alone, and whatever else was seen to fail there?"""
    wanted = [takeover.config.checks.test, takeover.ws.standing.red_command(tip)]
    broken = e.failure(run(takeover, tip, wanted, e.Gating([])))
    known = takeover.state.checked
    if not (known and (known.commit, known.green) == (tip, not broken)) or (
        Part.TARGET in takeover.state.stalls and not broken
    ):
        takeover.record(e.Checked(tip, not broken, broken.command if broken else ""))
    if broken and not takeover.options.allow_red_base:
        raise HandoffError(
            f"{takeover.target} is already red: {broken.verdict} in a fresh worktree",
            f"read {broken.output} and fix that, or go on with --allow-red-base",
        )
