"""`handoff-hook`: registers a Claude Code conversation, and hands it its mail between two tool calls.

It runs after every tool call, so it starts no process and imports as little as it can. It always exits 0: any other
code makes Claude Code drop the prompt, stop, or loop.
"""

import json
import os
import sys
import time

from handoff_takeover.mail.store import HELD, NEW, READ, Store, lane_name, presented

LONGEST = 9000  # Claude Code replaces more than 10,000 characters by a preview
_DELIVERING = ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "Stop")


def main() -> int:
    try:
        _handle(json.load(sys.stdin.buffer))
    except BaseException:
        return 0
    return 0


def _handle(event: dict[str, str]) -> None:
    role = os.environ.get("HANDOFF_ROLE")
    # Context given to a subagent never reaches its parent, and a reviewer must not take its builder's mail.
    if event.get("agent_id") or role not in (None, "builder"):
        return
    root, common = _repository(event.get("cwd") or os.getcwd())
    if not (common and (os.path.isdir(f"{common}/handoff") or os.path.exists(f"{root}/handoff.toml"))):
        return
    store, name = Store(common), event["hook_event_name"]
    box = store.box(lane_name(os.environ["HANDOFF_TOPIC"])) if role else _register(store, event, root)
    if box and name in _DELIVERING and store.waiting(box, NEW) and _enabled(root):
        _deliver(store, box, name)


def _repository(folder: str) -> tuple[str, str]:
    """The worktree's root and git's common folder, read from the files that git keeps them in."""
    while not os.path.exists(link := os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return "", ""
        folder = os.path.dirname(folder)
    if os.path.isfile(link):
        link = os.path.join(folder, _read(link).removeprefix("gitdir: "))
    if os.path.exists(f"{link}/commondir"):
        link = os.path.join(link, _read(f"{link}/commondir"))
    return folder, link


def _register(store: Store, event: dict[str, str], root: str) -> str:
    conversation, happened = event["session_id"], event["hook_event_name"]
    if "/" in conversation or conversation.startswith("."):
        return ""
    box = store.box_of(conversation)
    old = store.session(box) if box else None
    if old and old.conversation != conversation:
        old = None  # a later conversation has taken the name, and the mailbox with it
    if old and happened not in ("SessionStart", "UserPromptSubmit", "SessionEnd"):
        return box
    if not _enabled(root):
        return ""
    pid = int(os.environ.get("CLAUDE_PID", 0))
    name = " ".join(event.get("session_title", "").split())[:200] or (old.name if old else f"claude-{conversation[:8]}")
    with store.lock():
        holder = store.session(store.box(name))
        other = holder and holder.conversation != conversation
        if name == "person" or (holder and other and (holder.topic or (holder.live and holder.pid not in (0, pid)))):
            name = f"{name}-{conversation[:4]}"
        inbound = {"inbound": old.inbound} if old and old.inbound else {}
        ended = happened == "SessionEnd"
        store.update(name, conversation=conversation, pid=pid, cwd=root, seen=time.time(), ended=ended, **inbound)
        if old and old.name != name:
            for state in (NEW, HELD):
                for message in store.waiting(box, state):
                    store.move(box, message, state, state, to=store.box(name))
            os.unlink(f"{box}/session.json")
    return store.box(name)


def _deliver(store: Store, box: str, event: str) -> None:
    with store.lock():
        taken: dict[str, str] = {}
        for message in store.messages(box, NEW):
            if taken and sum(map(len, taken.values())) + len(presented(message)) > LONGEST:
                break
            taken[message.id] = presented(message)
        if taken:
            context = {"hookEventName": event, "additionalContext": "\n\n".join(taken.values())}
            # Not through sys.stdout: if nobody reads it any more, its flush at exit would change the exit code.
            with open(1, "w", closefd=False) as out:
                out.write(json.dumps({"hookSpecificOutput": context}) + "\n")
        for name in taken:
            store.move(box, name, NEW, READ)


def _enabled(root: str) -> bool:
    source = _read(f"{root}/handoff.toml") if os.path.exists(f"{root}/handoff.toml") else ""
    if "false" not in source:
        return True
    import tomllib

    return tomllib.loads(source).get("messages", {}).get("enabled") is not False


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return file.read().decode(errors="surrogateescape").lstrip("\ufeff").strip()


if __name__ == "__main__":
    sys.exit(main())
