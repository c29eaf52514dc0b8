"""Writing a brief from its template. Briefs are in English, whatever language the person reads.

A brief never names the user's checkout, since an agent that knows the path tends to work there. So the paths in it
count from the folder that the job is done in.
"""

import os
import re
import shutil
from pathlib import Path

from handoff_takeover import files, resources
from handoff_takeover.core.jobs.job_files import BRIEF, REPLY
from handoff_takeover.core.journal.records import Job
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git.worktrees import is_scratch
from handoff_takeover.logs import excerpts
from handoff_takeover.logs.model import Log, Todo
from handoff_takeover.text import takeover_command

_INLINE_EACH = 50_000  # bytes of one attachment that stand in the brief itself
_INLINE_ALL = 200_000


def write(takeover: Takeover, job: Job, template: str, name: str = BRIEF, /, **values: object) -> None:
    """What a template passes through `exact` keeps its paths: a reviewer must see a patch as it is."""
    exact_texts = []
    placeholder = os.urandom(8).hex()

    def exact(text: str) -> str:
        exact_texts.append(text)
        return placeholder

    text = resources.render(
        f"briefs/{template}.md.j2",
        job=job,
        reply=os.path.relpath(f"{job.folder}/{REPLY}", job.cwd),
        config=takeover.config,
        target=takeover.target,
        programs=takeover.programs(job.role),
        prefix=_command_prefix(takeover, job),
        exact=exact,
        **values,
    )
    text = _with_relative_paths(takeover.ws, text)
    text = re.sub(placeholder, lambda _: exact_texts.pop(0), text)
    files.replace(Path(job.folder, name), text.encode(errors="replace"))


def attachments(ws: Workspace, job: Job, log: Log, under: str = "", room: int = _INLINE_ALL) -> list[tuple[str, str]]:
    """Copies of the files beside a log: each one's path, and its text if that is short."""
    found = []
    for source in ws.handoffs.attachments(log):
        copy = Path(job.folder, "attachments", under, source.relative_to((ws.root / log.path).parent))
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
        text = _short_text(copy, min(room, _INLINE_EACH))
        room -= len(text)
        found.append((os.path.relpath(copy, job.cwd), text))
    return found


def rest_of_log(log: Log, todos: list[Todo]) -> str:
    """What the log says besides these todos, its decisions and its answers, which a brief lists by themselves."""
    answered = [question for question in log.questions if question.answer]
    return excerpts.without_items(log.text, [*todos, *log.decisions, *answered])


def _command_prefix(takeover: Takeover, job: Job) -> str:
    """A subagent's `cd` lasts for one command, and its next one would run in the user's checkout."""
    if job.role in takeover.agents:
        return ""
    is_in_a_copy = job.role == "reviewer" and is_scratch(Path(job.cwd))
    flags = ["--review"] if is_in_a_copy else []
    return f"{takeover_command('exec', job.topic, *flags)} --"


def _with_relative_paths(ws: Workspace, text: str) -> str:
    any_worktree = rf"{re.escape(str(ws.lanes_folder.path))}/[^/\s'\"`]+/?"
    # The checkout's path, unless it is only a piece of another path, such as that of "shop.worktrees" beside "shop".
    checkout = rf"(?<![\w.-]){re.escape(str(ws.root))}(?:/|(?![\w-]|\.\w))"
    return re.sub(checkout, "./", re.sub(any_worktree, "./", text))


def _short_text(file: Path, largest: int) -> str:
    """Empty if the file is larger, or is no text."""
    if file.stat().st_size > largest:
        return ""
    data = file.read_bytes()
    return "" if b"\0" in data else data.decode("utf-8-sig", "replace")
