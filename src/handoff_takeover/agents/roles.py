"""Which program plays which role."""

import shutil
from pathlib import Path

from handoff_takeover.agents.claude import Claude
from handoff_takeover.agents.codex import Codex
from handoff_takeover.agents.command import Command
from handoff_takeover.agents.gemini import Gemini
from handoff_takeover.agents.opencode import OpenCode
from handoff_takeover.agents.protocol import Adapter
from handoff_takeover.config import FILE, NOBODY, PERSON, Config, Role, RoleOptions
from handoff_takeover.errors import UsageError, nearest
from handoff_takeover.phrases import joined, phrase

NAMED: dict[str, Adapter] = {"claude": Claude(), "codex": Codex(), "gemini": Gemini(), "opencode": OpenCode()}


def names(config: Config, agent: str = "") -> dict[Role, str]:
    """The agent's name for each role that has one."""
    run = config.run
    agent = agent or run.agent
    chosen: dict[Role, str] = {"scout": run.scout or agent, "builder": agent, "reviewer": run.reviewer or agent}
    return {role: name for role, name in chosen.items() if name not in ("", NOBODY, PERSON)}


def with_fallbacks(config: Config, agent: str) -> list[str]:
    """The agents that may get a job of this one, in the order in which they are asked."""
    return list(dict.fromkeys([agent, *config.run.fallback]))


def options(config: Config, role: Role, agent: str, own_agent: str) -> RoleOptions:
    """A role's model and arguments are meant for its own agent. Another program would refuse them."""
    return config.options(role) if agent == own_agent else RoleOptions()


def adapter(name: str, config: Config, root: Path) -> Adapter:
    if name in config.agents:
        program, *arguments = config.agents[name].command
        if "/" in program:  # a relative path counts from the checkout: in the worktree it would be the lane's own copy
            program = str(root / Path(program).expanduser())
        return Command([program, *arguments])
    if name in NAMED:
        return NAMED[name]
    otherwise = phrase(
        "use one of {named}, or add [agents.{name}] to {file}", named=joined(", ", NAMED), name=name, file=FILE
    )
    raise UsageError(
        phrase("there is no agent `{name}`", name=name), nearest(name, [*NAMED, *config.agents], otherwise)
    )


def require(agents: dict[Role, str], config: Config, root: Path) -> None:
    for name in dict.fromkeys(name for agent in agents.values() for name in with_fallbacks(config, agent)):
        found = adapter(name, config, root)
        if not shutil.which(found.program):
            hint = phrase("install it, or name another agent in {file}; `takeover next` needs none", file=FILE)
            raise UsageError(phrase("the agent program `{program}` was not found", program=found.program), hint)
        if config.run.budget_usd and not found.reports_cost:
            hint = phrase("remove budget_usd from {file}; `attempts` and `timeout` still limit the work", file=FILE)
            raise UsageError(phrase("`{name}` reports no cost, so budget_usd cannot be kept", name=name), hint)
