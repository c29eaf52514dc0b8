"""The scout's job: read what the parser cannot, and look across the logs."""

from handoff_takeover.engine.checks import setup
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.jobs import briefs
from handoff_takeover.engine.journal import events as e


def post(takeover: Takeover, digests: dict[str, str]) -> None:
    """A job to read these logs. It takes the place of the open one; with no logs, there is none."""
    if takeover.state.scout.job:
        takeover.record(e.Scouted())
    if not digests:
        return
    cwd = setup.scratch_worktree(takeover.ws, "scout", takeover.tip())
    job = briefs.new_job(takeover.ws, "scout", "", cwd, f"S{takeover.state.jobs + 1}")
    job.digests = digests
    logs = [topic.log for topic in takeover.ws.plan().topics.values() if topic.status not in ("invalid", "draft")]
    attached = {log.topic: briefs.attachments(takeover.ws, job, log, log.topic) for log in logs if log.topic in digests}
    briefs.write(takeover, job, "scout", logs=logs, attachments=attached, done=list(takeover.ws.plan().done))
    takeover.record(*takeover.beginning(), e.Posted(job))
