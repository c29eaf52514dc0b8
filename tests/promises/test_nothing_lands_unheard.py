"""Nothing lands until the builder has read what you said.

A lane that has not heard your answer, your message, your `takeover tell` or your edit of its log goes back first.
"""

from pathlib import Path

from handoff_takeover.core.journal import events as e
from support.background import Background
from support.documents import told
from support.project import start, wait_until

QUESTION = "### Open questions\n- Q1 Which colour?\n"


def test_an_approved_lane_goes_back_to_hear_each_kind_of_word(project, steps):
    said = {"told": "Round half up", "answered": "Green, please", "edited": "Write it twice"}
    start(project, *said, agent="def builder(): write(f'{topic}.txt', 'heard')", run={"attempts": 1})
    for topic in said:
        steps.approved(topic)
    steps.release()

    project.takeover("tell", "told", said["told"])
    project.write("docs/handoffs/answered/log.md", project.read("docs/handoffs/answered/log.md") + QUESTION)
    project.takeover("answer", "answered#Q1", said["answered"])
    project.log("edited", f"### Todos\n- [ ] T1 {said['edited']}\n")

    assert project.run()["finished"]
    assert sorted(project.landed()) == sorted(said)  # each once, so none landed first as it was approved
    for topic, words in said.items():
        assert [words in call["brief"] for call in project.calls("builder", topic)] == [True], topic
        assert project.read(f"{topic}.txt") == "heard", topic


def test_a_live_run_notices_what_is_recorded_beside_it(project):
    agent = """
        def builder():
            write(f"{topic}.txt")
            if topic == "slow":
                signal("started")
                wait_for("go")
    """
    project.log("asked", f"### Todos\n- [ ] T1 Write it\n{QUESTION}")
    project.log("dropped", depends_on=["slow"])
    start(project, "slow", agent=agent, run={"reviewer": "person"})

    with Background(project, "run", "--yes") as run:
        wait_until((project.shared / "started").exists)
        project.takeover("answer", "asked#Q1", "Green")
        project.takeover("drop", "dropped#T1", "--why", "Not needed")
        project.handoff("send", "slow", "Hurry up", "--from", "person")
        project.takeover("submit", "slow")
        wait_until(lambda: project.lanes().get("asked", {}).get("state") == "reviewing")
        project.takeover("review", "asked", "--approve")
        wait_until(lambda: project.done() == ["asked", "dropped"])
        (project.shared / "go").touch()
        assert run.wait().code == 3

    assert project.landed() == ["asked"]
    assert project.lanes()["slow"]["state"] == "reviewing"
    assert ["Hurry up" in call["brief"] for call in project.calls("builder", "slow")] == [False, True]


def test_work_for_a_dropped_todo_is_to_be_taken_out(project, steps):
    project.log("a", "### Todos\n- [ ] T1 Write one\n- [ ] T2 Write two\n")
    start(project)
    steps.landed()
    steps.release()
    project.takeover("undo", "a", "--yes")
    project.takeover("drop", "a#T2", "--why", "wrong")
    project.takeover("retry", "a")

    project.run()

    assert "T2 (Write two) was dropped: wrong. Take out" in project.calls("builder")[-1]["brief"]
    assert "must hold no work for it" in project.calls("reviewer")[-1]["brief"]


def send(project, text):
    project.handoff("send", "a", text)


def test_a_message_comes_again_until_a_builder_has_worked_from_it_to_the_end(project, steps):
    start(project, "a", agent="def builder(): sys.exit(1)")
    lane = steps.open()
    send(project, "In the first brief")
    steps.brief(lane)
    send(project, "Read from the inbox")
    assert "Read from the inbox" in project.handoff("inbox", cwd=lane.worktree).out
    steps.call(lane)
    steps.verify(lane)

    second = steps.brief(lane)

    assert "In the first brief" in second and "Read from the inbox" in second
    assert not Path(lane.worker.job.posted.folder, "follow-up.md").exists()
    steps.verify(lane, {"a.txt": "done"})
    steps.review(lane, "changes")
    assert "In the first brief" not in steps.brief(lane)


def test_a_round_that_a_rewound_target_has_cut_short_is_built_again(project, steps):
    start(project, "a")
    lane = steps.in_review()
    steps.review(lane, "changes")
    send(project, "Round up")
    steps.brief(lane)

    steps.takeover.send_back(lane, e.Returned("rewound", "main was reset"))

    assert "Round up" in steps.brief(lane)


def test_words_that_come_after_the_landing_are_reported(project, steps):
    project.log("a", "### Decisions\n- D1 In euros\n\n### Todos\n- [ ] T1 Write the file\n")
    start(project)
    steps.landed()
    assert "too late" not in told(steps.status())
    log = "docs/handoffs/done/a/log.md"

    project.write(log, project.read(log).replace("euros", "dollars"))
    send(project, "Round up")

    assert "D1, your message came too late" in project.takeover("report").text
