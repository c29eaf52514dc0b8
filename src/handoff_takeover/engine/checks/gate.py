"""The gate: commands run on a commit in a clean worktree. A pass is remembered, so no code is tested twice."""

import json
from collections.abc import Iterable

from handoff_takeover import files
from handoff_takeover.engine.checks import commands, setup
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import repository
from handoff_takeover.text import digest

_MOST_KEPT = 2000  # each is an argument to git


def run(takeover: Takeover, commit: str, wanted: Iterable[str], *starting: e.Event) -> list[e.CheckResult]:
    """Run the `wanted` commands on `commit` until one fails. One that has passed on this very code is not run again.

    `starting` is recorded if anything has to run.
    """
    ran: list[e.CheckResult] = []
    folder, port = takeover.ws.scratch("gate"), 0
    for command, key in pass_keys(takeover.ws, commit, wanted).items():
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


def pass_keys(ws: Workspace, commit: str, wanted: Iterable[str]) -> dict[str, str]:
    wanted = list(filter(None, wanted))
    code = repository.code_id(ws.git, commit, ws.config.dir) if wanted else ""
    return {command: digest(code, ws.config.checks.setup, command) for command in wanted}


def _ready_gate(takeover: Takeover, commit: str, port: int) -> list[e.CheckResult]:
    """What `setup` made stays, so that it is paid for once. What a check built goes: it could hide a missing source."""
    note = takeover.ws.home / "gate.json"
    folder = setup.scratch_worktree(takeover.ws, "gate", commit, json.loads(note.read_bytes()) if note.exists() else ())
    ran = setup.set_up(takeover, folder, "", port)
    if ran:
        made = [path for kind, path in repository.dirty(takeover.git.at(folder), ignored=True) if kind == "!!"]
        files.replace(note, json.dumps(made[:_MOST_KEPT]).encode())
    else:
        note.unlink(missing_ok=True)
    return ran


def baseline(takeover: Takeover) -> None:
    """Before any agent is paid: does `test` pass on the target alone?"""
    tip = takeover.tip()
    broken = e.failure(run(takeover, tip, [takeover.config.checks.test], e.Gating([])))
    known = takeover.state.checked
    if takeover.config.checks.test and not (known and (known.commit, known.green) == (tip, not broken)):
        takeover.record(e.Checked(tip, not broken))
    if broken and not takeover.options.allow_red_base:
        raise HandoffError(
            f"{takeover.target} is already red: {broken.verdict} in a fresh worktree",
            f"read {broken.output} and fix that, or go on with --allow-red-base",
        )
