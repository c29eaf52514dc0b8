"""How long transcripts and the output of checks are kept."""

import json
import os
import time

from support.observing import journal
from support.project import start

DAY = 86400


def make_older(project, days):
    lines = [json.loads(line) for line in journal(project).read_text().splitlines()]
    for line in lines:
        for event in line["events"]:
            event["at"] -= days * DAY
    journal(project).write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    home = journal(project).parent
    for path in (*home.glob("calls/*"), *home.glob("output/*")):
        os.utime(path, (path.stat().st_mtime - days * DAY,) * 2)


def take_over(steps, topic):
    """A takeover of one topic, from its builder's call to its end."""
    lane = steps.start(topic)
    steps.call(lane)
    if not steps.verify(lane):
        steps.review_and_land(lane)
        steps.clean(lane)
    steps.end()
    steps.release()


def test_old_transcripts_and_output_go_unless_a_failed_lane_needs_them(project, steps):
    start(project, "good", "bad", "new", checks={"test": "test ! -e bad.txt"}, run={"attempts": 1})
    take_over(steps, "bad")
    make_older(project, days=10)
    take_over(steps, "good")
    make_older(project, days=15)

    take_over(steps, "new")

    home = journal(project).parent
    assert sorted(path.name[:4] for path in (home / "calls").iterdir()) == ["J1.1", "J3.1"]
    assert {round((time.time() - path.stat().st_mtime) / DAY) for path in (home / "output").iterdir()} == {0, 25}
