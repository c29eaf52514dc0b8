"""Which program plays which role."""

import shutil
from pathlib import Path

from handoff_takeover.agents.claude import Claude
from handoff_takeover.agents.codex import Codex
from handoff_takeover.agents.command import Command
from handoff_takeover.agents.gemini import Gemini
from handoff_takeover.agents.opencode import OpenCode
from handoff_takeover.agents.protocol import Adapter
from handoff_takeover.config import FILE, NOBODY, PERSON, Config, Role
from handoff_takeover.errors import UsageError, nearest

NAMED: dict[str, Adapter] = {"claude": Claude(), "codex": Codex(), "gemini": Gemini(), "opencode": OpenCode()}


def names(config: Config, agent: str = "") -> dict[Role, str]:
    """The agent's name for each role that has one."""
    run = config.run
    agent = agent or run.agent
    chosen: dict[Role, str] = {"scout": run.scout or agent, "builder": agent, "reviewer": run.reviewer or agent}
    return {role: name for role, name in chosen.items() if name not in ("", NOBODY, PERSON)}


def adapter(name: str, config: Config, root: Path) -> Adapter:
    if name in config.agents:
        program, *arguments = config.agents[name].command
        # A relative path counts from the checkout: from the worktree it would be the lane's own copy.
        return Command([str(root / Path(program).expanduser()) if "/" in program else program, *arguments])
    if name in NAMED:
        return NAMED[name]
    otherwise = f"use one of {', '.join(NAMED)}, or add [agents.{name}] to {FILE}"
    raise UsageError(f"there is no agent `{name}`", nearest(name, [*NAMED, *config.agents], otherwise))


def require(agents: dict[Role, str], config: Config, root: Path) -> None:
    for name in dict.fromkeys(agents.values()):
        found = adapter(name, config, root)
        if not shutil.which(found.program):
            hint = f"install it, or name another agent in {FILE}; `takeover next` needs none"
            raise UsageError(f"the agent program `{found.program}` was not found", hint)
        if config.run.budget_usd and not found.reports_cost:
            hint = f"remove budget_usd from {FILE}; `attempts` and `timeout` still limit the work"
            raise UsageError(f"`{name}` reports no cost, so budget_usd cannot be kept", hint)
