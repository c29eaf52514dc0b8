"""Records a takeover that was killed between its landings and their closing, as `landed-not-closed-7f9c5d4.json`.

It is for that release, which closed a topic in a step of its own. Copy it into a checkout of that commit, and run:

    pytest tests/stored/record_landed_not_closed.py
"""

import json
from pathlib import Path

from support import half_done
from support.meddling import hook


def test_record(project):
    project.configure(checks={"test": 'git rev-parse HEAD >> "$SHARED/tested"'}, run={"reviewer": "person"})
    config = project.read("handoff.toml").partition("command = ")[0]
    project.write("handoff.toml", f"{config}command = {json.dumps(half_done.COMMAND)}\n")
    for topic in "approved", "landed", "logged", "reviewing":
        project.log(topic)
    project.commit()
    project.log("moved")
    env = half_done.environment(project)
    project.run(code=3, env=env)

    for topic in "logged", "landed":
        project.takeover("review", topic, "--approve")
        for _ in "before", "after":
            project.killed([topic.capitalize()], "next", topic, code=-9, env=env)
    project.takeover("review", "moved", "--approve")
    hook(project, "pre-commit", "kill -9 $(sed 's/.*\"pid\":\\([0-9]*\\).*/\\1/' .git/handoff/holder.json); exit 1")
    project.takeover("next", "moved", code=-9, env=env)
    project.takeover("review", "approved", "--approve")
    project.write("handoff.toml", project.read("handoff.toml").replace('reviewer = "person"\n', ""))
    project.git("commit", "-q", "--no-verify", "-m", "Let an agent review", "handoff.toml")
    (project.root / ".git/handoff/holder.json").unlink()  # it names processes of this machine

    with Path(__file__).with_name("landed-not-closed-7f9c5d4.json").open("x", encoding="utf-8") as file:
        print(json.dumps(half_done.pack(project), indent=1, ensure_ascii=False), file=file)
