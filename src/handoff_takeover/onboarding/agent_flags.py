"""Whether each agent's program accepts the flags that it would be started with. No model is called."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from handoff_takeover import processes
from handoff_takeover.agents import roles
from handoff_takeover.agents.protocol import Request
from handoff_takeover.config import FILE, Config, Role, RoleOptions
from handoff_takeover.core import consent
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import WaitingError
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, phrase, term
from handoff_takeover.text import one_line, without_colours

_NO_PROMPT = re.compile(r"no (input|prompt) provided|input must be provided|must provide a message", re.I)
_COMPLAINT = re.compile(r"^.*(error:|unknown|unrecognized|invalid).*", re.I | re.M)
_STARTS_WITHIN = 60  # seconds


def try_all(ws: Workspace, scratch: Path, ask: consent.Asker, *, yes: bool) -> Iterator[Notice]:
    """Only the programs that we have an adapter for. `scratch` is a worktree to start them in."""
    own_agents = roles.names(ws.config)
    for role, name in _roles_and_programs(ws.config, own_agents):
        options = roles.options(ws.config, role, name, own_agents[role])
        if name in ws.config.agents or name not in roles.NAMED or not shutil.which(name):
            continue
        try:
            if options.args:  # they can make a program run anything
                consent.require(ws, consent.of_agents(ws.config, {role: name}), [], ask, yes=yes)
        except WaitingError as error:
            message = phrase("the {role}'s flags were not tried: {message}", role=term(role), message=error.message)
            yield Notice(message, error.hint)
            continue
        status, output = _start_without_prompt(ws, scratch, role, name, options)
        if status and not _NO_PROMPT.search(output):  # a slow start has no status, and is no objection
            yield _rejection(role, name, _complaint(status, output))


def _roles_and_programs(config: Config, own_agents: dict[Role, str]) -> list[tuple[Role, str]]:
    return [(role, name) for role, agent in own_agents.items() for name in roles.with_fallbacks(config, agent)]


def _start_without_prompt(
    ws: Workspace, scratch: Path, role: Role, name: str, options: RoleOptions
) -> tuple[int | None, str]:
    """With no prompt, a program checks its flags and stops short of the model. With `--help` it checks nothing."""
    budget = ws.config.run.budget_usd
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        adapter = roles.NAMED[name]
        cwd = scratch if scratch.exists() else folder  # `args` may name a file of the project
        sandbox = ws.confinement.sandbox(cwd, [cwd, folder], access=adapter.access(ws.root))
        request = Request(
            role=role,
            name=f"<{role}>doctor",
            shared=folder,
            checkout=ws.root,
            bounds=sandbox.bounds(folder),
            options=options,
            budget=budget,
        )
        launch = adapter.launch(request)
        output = folder / "stdout"
        errors = folder / "stderr"
        status = processes.run(
            launch.argv,
            tree=processes.Tree.new(),
            cwd=cwd,
            env=sandbox.env | launch.env,
            output=output,
            errors=errors,
            timeout=_STARTS_WITHIN,
        )
        return status, "\n".join(path.read_text("utf-8-sig", "replace") for path in (errors, output))


def _complaint(status: int, output: str) -> Words:
    said = without_colours(output)
    if line := _COMPLAINT.search(said):  # it is often lost in a page of usage
        said = line[0]
    return one_line(said, 200) or phrase("it printed nothing, and exited with {status}", status=status)


def _rejection(role: Role, name: str, words: Words) -> Notice:
    message = phrase(
        "`{name}` does not start with the {role}'s flags: {words}", name=name, role=term(role), words=words
    )
    hint = phrase(
        "mend `args` under [roles.{role}] in {file}; if they are right, update `{name}`, or log in to it",
        role=role,  # the name of a table, which is never translated
        file=FILE,
        name=name,
    )
    return Notice(message, hint, level="error")
