"""`handoff-hook`: registers a Claude Code conversation, and hands it its mail between two tool calls.

It runs after every tool call, so it starts no process and imports as little as it can. It always exits 0: any other
code makes Claude Code drop the prompt, stop, or loop.
"""

import json
import os
import sys
import time

from handoff_takeover import utf8
from handoff_takeover.mail.store import HELD, NEW, PERSON, READ, Session, Store, lane_name, presented

LONGEST = 9000  # Claude Code replaces more than 10,000 characters by a preview
_DELIVERING = ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "Stop")
_REFRESHING = ("SessionStart", "UserPromptSubmit", "SessionEnd")  # at other events, a known session is not rewritten


def main() -> int:
    try:
        utf8.restart_if_needed()
        _handle(json.load(sys.stdin.buffer))
    except BaseException:
        return 0
    return 0


def _handle(event: dict[str, str]) -> None:
    role = os.environ.get("HANDOFF_ROLE")
    # Context given to a subagent never reaches its parent, and a reviewer must not take its builder's mail.
    if event.get("agent_id") or role not in (None, "builder"):
        return
    root, common = _find_repository(event.get("cwd") or os.getcwd())
    if not _uses_handoffs(root, common):
        return
    store = Store(common)
    box = store.box(lane_name(os.environ["HANDOFF_TOPIC"])) if role else _register(store, event, root)
    has_mail = box and event["hook_event_name"] in _DELIVERING and store.waiting(box, NEW)
    if has_mail and _is_enabled(root):
        _deliver(store, box, event["hook_event_name"])


def _find_repository(folder: str) -> tuple[str, str]:
    """The worktree's root and git's common folder, read from git's own files. Both are empty outside a repository."""
    while not os.path.exists(os.path.join(folder, ".git")):
        parent = os.path.dirname(folder)
        if parent == folder:
            return "", ""
        folder = parent
    git_folder = os.path.join(folder, ".git")
    if os.path.isfile(git_folder):  # in a linked worktree or a submodule, this file names the real folder
        git_folder = os.path.join(folder, _read_path(git_folder).removeprefix("gitdir: "))
    if os.path.exists(f"{git_folder}/commondir"):
        git_folder = os.path.join(git_folder, _read_path(f"{git_folder}/commondir"))
    return folder, git_folder


def _uses_handoffs(root: str, common: str) -> bool:
    if not common:
        return False
    return os.path.isdir(f"{common}/handoff") or os.path.exists(f"{root}/handoff.toml")


def _register(store: Store, event: dict[str, str], root: str) -> str:
    """Record the event's conversation as a session, and return its mailbox. Empty if it gets none."""
    conversation = event["session_id"]
    if "/" in conversation or conversation.startswith("."):  # the id becomes a file's name
        return ""
    box = store.box_of(conversation)
    known = store.session(box)
    if known and known.conversation != conversation:
        known = None  # a later conversation has taken the name, and the mailbox with it
    if known and event["hook_event_name"] not in _REFRESHING:
        return box
    if not _is_enabled(root):
        return ""
    with store.lock():
        session = _save_session(store, event, root, known)
        if known and known.name != session.name:
            _forward_mail(store, box, store.box(session.name))
            os.unlink(f"{box}/session.json")
    return store.box(session.name)


def _save_session(store: Store, event: dict[str, str], root: str, known: Session | None) -> Session:
    """`known` is the conversation's session so far, perhaps under another name. The caller holds the lock."""
    conversation = event["session_id"]
    pid = int(os.environ.get("CLAUDE_PID", 0))
    name = _wanted_name(event, known)
    if name == PERSON or _is_taken(store.session(store.box(name)), conversation, pid):
        name = f"{name}-{conversation[:4]}"
    values = {
        "conversation": conversation,
        "pid": pid,
        "cwd": root,
        "seen": time.time(),
        "ended": event["hook_event_name"] == "SessionEnd",
    }
    if known and known.inbound:
        values["inbound"] = known.inbound
    return store.update(name, **values)


def _wanted_name(event: dict[str, str], known: Session | None) -> str:
    title = " ".join(event.get("session_title", "").split())[:200]
    if title:
        return title
    if known:
        return known.name
    return f"claude-{event['session_id'][:8]}"


def _is_taken(holder: Session | None, conversation: str, pid: int) -> bool:
    """Whether the session that holds a name keeps it when this conversation wants it too."""
    if not holder or holder.conversation == conversation:
        return False
    if holder.topic:  # a lane keeps its name
        return True
    # In the same process, this conversation has replaced the holder's, as after `/clear`.
    return holder.live and holder.pid not in (0, pid)


def _forward_mail(store: Store, old_box: str, new_box: str) -> None:
    for state in (NEW, HELD):
        for message in store.waiting(old_box, state):
            store.move(old_box, message, state, state, to=new_box)


def _deliver(store: Store, box: str, event_name: str) -> None:
    with store.lock():
        texts = _next_batch(store, box)
        if not texts:
            return
        context = {"hookEventName": event_name, "additionalContext": "\n\n".join(texts.values())}
        # Not through sys.stdout: if nobody reads it any more, its flush at exit would change the exit code.
        with open(1, "wb", closefd=False) as out:
            out.write(json.dumps({"hookSpecificOutput": context}).encode() + b"\n")
        for message in texts:
            store.move(box, message, NEW, READ)


def _next_batch(store: Store, box: str) -> dict[str, str]:
    """By id, the text of the oldest new message, and of as many more as fit into one delivery."""
    texts: dict[str, str] = {}
    length = 0
    for message in store.messages(box, NEW):
        text = presented(message)
        length += len(text)
        if texts and length > LONGEST:
            break
        texts[message.id] = text
    return texts


def _is_enabled(root: str) -> bool:
    path = f"{root}/handoff.toml"
    if not os.path.exists(path):
        return True
    with open(path, "rb") as file:
        config = file.read()
    if b"false" not in config:  # the usual case, which saves importing tomllib
        return True
    import tomllib

    return tomllib.loads(config.decode("utf-8-sig")).get("messages", {}).get("enabled") is not False


def _read_path(file_name: str) -> str:
    with open(file_name, "rb") as file:
        return os.fsdecode(file.read()).strip()


if __name__ == "__main__":
    sys.exit(main())
