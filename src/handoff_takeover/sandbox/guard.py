"""A hook that holds Claude Code's own file tools to a policy, since its process is not confined.

The policy is in the arguments, and the tool's call on stdin. Exit code 2 refuses the call, and stderr says why.
"""

import json
import sys
from pathlib import Path

from handoff_takeover.sandbox.policy import Policy

_READERS = ("Read", "Grep")
_REFUSE = 2


def refusal(policy: Policy, tool: str, path: Path) -> str:
    if tool in _READERS:
        return "" if policy.may_read(path) else f"{path} is hidden from you, since it may hold credentials."
    return "" if policy.may_write(path) else f"{path} is outside your worktree, so you may not write it."


def main() -> int:
    call = json.load(sys.stdin.buffer)
    given = call["tool_input"]
    name = given.get("file_path") or given.get("notebook_path") or given.get("path") or "."
    path = Path(call["cwd"], Path(name).expanduser()).resolve()
    if why := refusal(Policy.from_arguments(sys.argv[1:]), call["tool_name"], path):
        print(why, file=sys.stderr)
        return _REFUSE
    return 0


if __name__ == "__main__":
    sys.exit(main())
