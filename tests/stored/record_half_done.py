"""Records a takeover that is half done, as `half-done-<version>.json`.

Run it with the release whose files it is to record, and never to mend a test:

    pytest tests/stored/record_half_done.py
"""

import json
from pathlib import Path

from support import half_done

AGENTS = """
    def scout():
        todo = {"text": "Write the file", "files": ["closed.txt"], "quote": "write closed.txt"}
        return {"topics": [{"name": "closed", "todos": [todo]}]}

    def builder():
        write(f"{topic}-old.txt", "old work\\n")
        if topic == "blocked":
            return {"todos": [{"id": "T1", "result": "blocked", "note": "Red or blue?"}]}
        if topic != "failed":
            write(f"{topic}.txt")

    def reviewer():
        return APPROVE
"""


def test_record(project):
    checks = {"setup": "echo made > made-by-setup.txt; mkdir -p deps; touch deps/lib", "test": "test -f deps/lib"}
    project.configure(AGENTS, checks=checks, run={"scout": "scripted", "attempts": 1})
    config = project.read("handoff.toml").partition("command = ")[0]
    project.write("handoff.toml", f"{config}command = {json.dumps(half_done.COMMAND)}\n")
    project.write(".gitignore", "deps/\n")
    project.log("closed", "Someone should write closed.txt.\n")
    for topic in "failed", "blocked", "reviewing", "approved", "building":
        project.log(topic, f"### Todos\n- [ ] T1 Write the file\n  - check: `test -f {topic}.txt`\n")
    project.commit()

    env = half_done.environment(project)
    project.takeover("read", "--yes", env=env)
    project.run("closed", "failed", "blocked", code=1, env=env)
    folders = {job["topic"]: Path(job["cwd"]) for job in project.next(code=1)["jobs"]}
    for topic in "reviewing", "approved":
        (folders[topic] / f"{topic}.txt").write_text("old work\n")
        project.takeover("submit", topic)
    project.next(code=1)
    project.takeover("review", "approved", "--approve")
    (folders["building"] / "README.md").write_text("# shop\nAn edit that was never committed.\n")
    (folders["building"] / "building-old.txt").write_text("old work\n")
    project.handoff("send", "failed", "The file is still missing", "--from", "<discuss>shop")

    version = project.takeover("--version").out.split()[-1]
    with Path(__file__).with_name(f"half-done-{version}.json").open("x", encoding="utf-8") as file:
        print(json.dumps(half_done.pack(project), indent=1, ensure_ascii=False), file=file)
