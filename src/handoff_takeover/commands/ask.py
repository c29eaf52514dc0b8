"""`handoff ask`: a question to the conversation that wrote a handoff."""

import re
import shutil
import tempfile
from pathlib import Path

from handoff_takeover import processes
from handoff_takeover.agents import claude
from handoff_takeover.agents.protocol import Outcome, Printed
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError, UsageError
from handoff_takeover.logs.model import Log
from handoff_takeover.phrases import phrase
from handoff_takeover.text import one_line


def ask(ws: Workspace, topic: str, question: str) -> Outcome:
    """A read-only fork answers, so the conversation itself stays as it is."""
    log = _open_or_done_log(ws, topic)
    if not question.strip():
        raise UsageError(phrase("the question is empty"), phrase("say what you want to know"))
    instead = phrase("read {path}, or ask its writer with `handoff send`", path=log.path)
    elsewhere = phrase("the conversation that wrote {topic} is not on this machine", topic=log.topic)
    if not re.fullmatch(r"\w[\w-]*", log.conversation):
        message = phrase(
            "{topic} records no Claude Code conversation, so there is none on this machine to ask", topic=log.topic
        )
        raise HandoffError(message, instead)
    if not shutil.which("claude"):
        raise HandoffError(phrase("{elsewhere}: Claude Code is not installed", elsewhere=elsewhere), instead)
    outcome, timed_out = _run_fork(ws, log, question)
    if outcome.ending == "forgotten":
        raise HandoffError(elsewhere, instead)
    if timed_out or outcome.ending != "finished":
        why = phrase("it timed out") if timed_out else one_line(outcome.message, 300)
        raise HandoffError(phrase("the conversation gave no answer: {why}", why=why), instead)
    return outcome


def _open_or_done_log(ws: Workspace, topic: str) -> Log:
    logs = ws.handoffs.logs()
    if topic in logs.done and topic not in logs.open:
        return logs.done[topic]
    return ws.handoffs.require(topic)


def _run_fork(ws: Workspace, log: Log, question: str) -> tuple[Outcome, bool]:
    """Also returns whether it timed out."""
    prompt = f"Someone who works from your handoff {log.topic} asks this. Answer briefly.\n\n{question}"
    fork = claude.fork(log.conversation, ws.root)
    with tempfile.TemporaryDirectory() as scratch:
        asked = Path(scratch, "question")
        stdout = Path(scratch, "stdout")
        stderr = Path(scratch, "stderr")
        asked.write_bytes(prompt.encode(errors="replace"))
        status = processes.run(
            fork.argv,
            tree=processes.Tree.new(),
            cwd=ws.root,
            env=processes.environment() | fork.env | {"HANDOFF_ROLE": "scout"},  # the fork must not take anybody's mail
            stdin=asked,
            output=stdout,
            errors=stderr,
            timeout=ws.config.run.timeout,
        )
        return claude.Claude().outcome(Printed(status or 0, stdout, stderr)), status is None
