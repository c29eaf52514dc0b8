"""What agents and git are given is English, whatever language the person reads."""

import re
from pathlib import Path

from handoff_takeover.core.jobs.job_files import FOLLOW_UP
from handoff_takeover.core.lanes import conflict_watch
from support.project import start
from support.steps import write

CHINESE = re.compile(r"[\u3000-\u9fff\uff00-\uffef]")  # with its punctuation, which differs even in a list of paths


def test_no_chinese_reaches_a_brief_a_commit_or_our_mail_to_a_lane(project, steps):
    project.write(".gitignore", "*.local\n")
    project.write("old.txt", "")
    project.log("a", "### Todos\n- [ ] T1 Write the file\n  - files: `a.txt`\n- [ ] T2 Check it\n  - files: `a.txt`\n")
    start(project, "b", checks={"test": "test ! -e bug"}, extra='language = "zh-TW"')
    lane = steps.built(files={"one.txt": "a", "two.txt": "a", ".env": "KEY=1", ".netrc": ""})
    rival = steps.built("b", {"one.txt": "b", "two.txt": "b"})
    texts = {}

    def come_back(name):
        assert steps.verify(lane), name
        texts[f"brief, {name}"] = steps.brief(lane)
        texts[f"follow-up, {name}"] = Path(lane.worker.job.posted.folder, FOLLOW_UP).read_text()

    conflict_watch.predict(steps.ws)
    project.git("switch", "-q", "--detach", cwd=lane.worktree)
    project.git("bisect", "start", cwd=lane.worktree)
    come_back("refused")
    project.git("bisect", "reset", cwd=lane.worktree)
    write(lane, {"bug": "", "one.local": "", "two.local": ""})
    come_back("failed")
    write(lane, {"bug": None, "old.txt": None, "README.md": "", "AGENTS.md": ""})
    assert steps.verify(lane) is None
    texts["review"] = steps.brief_of(lane)
    steps.review_and_land(lane)
    with steps.ws.mail.delivering(rival.topic, None) as mail:
        texts["mail"] = "\n".join(mail.values())
    texts["commits"] = project.git("log", "--all", "--format=%B")

    expected = {
        "refused": "is unfinished in its worktree",
        "failed": "lacks what git ignores: one.local, two.local",
    }
    for name, words in expected.items():
        assert words in texts[f"brief, {name}"] and words in texts[f"follow-up, {name}"]
    assert "`old.txt`: deleted" in texts["review"] and "it steers" in texts["review"] and ".netrc" in texts["review"]
    assert "conflict with those of a in one.txt, two.txt" in texts["mail"] and "which has landed" in texts["mail"]
    assert "a: Write the file; Check it" in texts["commits"] and "Land a" in texts["commits"]
    assert [line for text in texts.values() for line in text.splitlines() if CHINESE.search(line)] == []
    assert CHINESE.search(project.takeover("status").out), "the person does read Chinese"
