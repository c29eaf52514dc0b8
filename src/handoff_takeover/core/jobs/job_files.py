"""Where a job's files are. Each job has a folder outside the repository, and each call has a transcript."""

from pathlib import Path

from handoff_takeover import files
from handoff_takeover.agents import replies
from handoff_takeover.config import Role
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import Job
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git.deleting import delete_tree

BRIEF = "brief.md"
FOLLOW_UP = "follow-up.md"  # a short brief, for a builder that did the last round
REPLY = "reply.json"


def new_job(ws: Workspace, role: Role, topic: str, cwd: Path, job_id: str) -> Job:
    folder = ws.lanes_folder.scratch("jobs") / job_id
    delete_tree(folder)  # ours, from a posting that a kill cut short
    ws.lanes_folder.make()
    folder.mkdir(parents=True)
    return Job(job_id, role, topic, str(cwd), str(folder))


def new_lane_job(ws: Workspace, role: Role, lane: Lane, cwd: Path) -> Job:
    posted = sum(isinstance(event, e.Posted) for event in lane.history)
    return new_job(ws, role, lane.topic, cwd, f"J{lane.number}.{posted + 1}")


def has_brief(job: Job) -> bool:
    return Path(job.folder, BRIEF).exists()


def add_to_brief(job: Job, words: str) -> None:
    files.append(Path(job.folder, BRIEF), f"\n{words}\n".encode(errors="replace"))


def written_reply(job: Job) -> bytes:
    """Empty if there is none. One byte over the limit is read, so that the parser can tell."""
    path = Path(job.folder, REPLY)
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(replies.LARGEST + 1).strip()


def transcript(home: Path, calling: e.Calling) -> Path:
    return home / "calls" / f"{calling.job}-{calling.tree.mark[:6]}"
