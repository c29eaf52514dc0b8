"""Records takeovers begun on free-form logs, which release 0.1.0 trusted. Run it with that release:

pytest tests/stored/record_free_form.py
"""

import json
from pathlib import Path

from support import half_done

LIST = "# Export\n## What was done\n- Login\n## Next steps\n1. Write the rows\n2. Add a button\n"
ASKING = f"{LIST}## Open questions\n- Which colour?\n  - blocks: T2\n"
TABLE = "## Tasks\n| Task | Notes |\n|-|-|\n| Write the rows | as CSV |\n| Add a button | blue |\n"


def test_record(project):
    project.configure('def builder():\n    write(f"{topic}-old.txt", "old work\\n")')
    config = project.read("handoff.toml").partition("command = ")[0]
    project.write("handoff.toml", f"{config}command = {json.dumps(half_done.COMMAND)}\n")
    logs = {"partial": ASKING, "answered": ASKING, "checked": LIST, "building": LIST, "approved": LIST, "table": TABLE}
    for topic, text in logs.items():
        project.log(topic, text)
    project.log("restated", "Someone should write the rows.\n")
    project.commit()

    todo = {"text": "Write the rows", "quote": "write the rows"}
    reading = {"topics": [{"name": "checked"}, {"name": "restated", "todos": [todo]}]}
    project.takeover("read", "--apply", "-", stdin=json.dumps(reading))
    project.takeover("answer", "answered#Q1", "Blue")
    project.run("partial", code=3, env=half_done.environment(project))
    for job in project.next("building", "approved", "table")["jobs"]:
        (Path(job["cwd"]) / f"{job['topic']}-old.txt").write_text("old work\n")
    for topic in "approved", "table":
        project.takeover("submit", topic)
    project.next("approved", "table")
    for topic in "approved", "table":
        project.takeover("review", topic, "--approve")

    assert project.takeover("--version").out.split()[-1] == "0.1.0"
    with Path(__file__).with_name("free-form-0.1.0.json").open("x", encoding="utf-8") as file:
        print(json.dumps(half_done.pack(project), indent=1, ensure_ascii=False), file=file)
