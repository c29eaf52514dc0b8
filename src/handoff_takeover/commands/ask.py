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
from handoff_takeover.phrases import phrase
from handoff_takeover.text import one_line


def ask(ws: Workspace, topic: str, question: str) -> Outcome:
    """A read-only fork answers, so the conversation itself stays as it is."""
    logs = ws.handoffs.logs()
    log = logs.done[topic] if topic in logs.done and topic not in logs.open else ws.handoffs.require(topic)
    instead = phrase("read {path}, or ask its writer with `handoff send`", path=log.path)
    if not question.strip():
        raise UsageError(phrase("the question is empty"), phrase("say what you want to know"))
    if not re.fullmatch(r"\w[\w-]*", log.conversation):
        raise HandoffError(
            phrase(
                "{topic} records no Claude Code conversation, so there is none on this machine to ask", topic=log.topic
            ),
            instead,
        )
    elsewhere = phrase("the conversation that wrote {topic} is not on this machine", topic=log.topic)
    if not shutil.which("claude"):
        raise HandoffError(phrase("{elsewhere}: Claude Code is not installed", elsewhere=elsewhere), instead)
    with tempfile.TemporaryDirectory() as scratch:
        asked, stdout, stderr = (Path(scratch, name) for name in ("question", "stdout", "stderr"))
        prompt = f"Someone who works from your handoff {log.topic} asks this. Answer briefly.\n\n{question}"
        asked.write_bytes(prompt.encode(errors="replace"))
        fork = claude.fork(log.conversation, ws.root)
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
        outcome = claude.Claude().outcome(Printed(status or 0, stdout, stderr))
    if outcome.ending == "forgotten":
        raise HandoffError(elsewhere, instead)
    if status is None or outcome.ending != "finished":
        why = phrase("it timed out") if status is None else one_line(outcome.message, 300)
        raise HandoffError(phrase("the conversation gave no answer: {why}", why=why), instead)
    return outcome
