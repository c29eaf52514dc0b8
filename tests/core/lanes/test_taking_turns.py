"""Lanes wait for each other where that saves an agent call, and never for one that is not going to land."""

import pytest

from support.documents import told
from support.project import start
from support.steps import write

ADR = "docs/adr"
NEXT_ADR = f"""
def add_adr():
    for mine in Path("{ADR}").glob(f"*-{{topic}}.md"):
        mine.unlink()
    write(f"{ADR}/{{len(os.listdir('{ADR}')) + 1:04}}-{{topic}}.md")
"""
ALL_AT_ONCE = """
def meet(*topics):
    signal(topic)
    for other in topics:
        wait_for(other)
"""


def with_adrs(project, topics, agent=None, files=f"{ADR}/", **config):
    project.write(f"{ADR}/0001-first.md", "one\n")
    project.configure(agent, checks={}, **config)
    for topic in topics:
        project.log(topic, f"### Todos\n- [ ] T1 Record it\n  - files: `{files}`\n")
    project.commit()


def adrs(project):
    return sorted(path.name for path in (project.root / ADR).iterdir())


def jobs(status):
    return [f"{job['topic']} {job['role']}" for job in status["jobs"]]


def test_topics_that_name_one_sequence_are_built_one_after_the_other(project):
    with_adrs(project, "abc", f"{NEXT_ADR}builder = add_adr")

    plan = project.takeover("plan").text
    assert "1 ─ a ready 1 todo, takes turns in docs/adr 2 ─ b" in plan
    assert "Sequences each new file must follow the last, so these topics take turns docs/adr a, b, c" in plan
    assert project.plan()["sequences"] == [{"path": ADR, "topics": ["a", "b", "c"]}]
    assert jobs(project.next()) == ["a builder"]
    assert "waits for its turn in docs/adr, after a" in project.takeover("status").text

    project.run()

    assert adrs(project) == ["0001-first.md", "0002-a.md", "0003-b.md", "0004-c.md"]
    assert len(project.calls()) == 6


def test_an_empty_list_turns_sequences_off_and_a_path_outside_is_refused(project):
    with_adrs(project, "ab", extra="[merge]\nserial = []")
    assert jobs(project.next()) == ["a builder", "b builder"]

    project.configure(None, extra='[merge]\nserial = ["../db"]')
    assert "`../db` in `merge.serial` is no folder" in project.takeover("plan", code=2).text


@pytest.mark.parametrize(
    ("trouble", "code"),
    [
        ("def builder(): sys.exit(1) if topic == 'a' else add_adr()", 1),
        ("def builder(): return {'todos': [{'id': 'T1', 'result': 'blocked'}]} if topic == 'a' else add_adr()", 3),
        ("builder = add_adr\ndef reviewer(): return None if topic == 'a' else APPROVE", 3),
    ],
    ids=["it fails", "it asks", "its review waits for the person"],
)
def test_a_topic_that_cannot_go_on_gives_up_its_turn(project, trouble, code):
    with_adrs(project, "ab", NEXT_ADR + trouble, run={"attempts": 1})

    project.run(code=code)

    assert adrs(project) == ["0001-first.md", "0002-b.md"]


def test_a_lane_that_is_not_part_of_the_run_is_not_waited_for(project):
    with_adrs(project, "ab", f"{NEXT_ADR}builder = add_adr")
    project.next("a")

    project.run("b")

    assert project.done() == ["b"]


def test_lanes_that_add_to_a_sequence_unannounced_go_back_once_each_and_are_reviewed_once(project):
    agent = f"{NEXT_ADR}{ALL_AT_ONCE}def builder(): add_adr(); meet(*'abc')"
    with_adrs(project, "abc", agent, files="docs/", run={"attempts": 1})

    project.run()

    assert [name[:4] for name in adrs(project)] == ["0001", "0002", "0003", "0004"]
    assert (len(project.calls("builder")), len(project.calls("reviewer"))) == (5, 3)
    last = project.calls("builder")[-1]["brief"]
    assert f"has added `{adrs(project)[1]}`, `{adrs(project)[2]}` to it" in last


def test_an_approved_lane_goes_back_when_the_person_adds_to_its_sequence_and_a_taken_number_is_told(project, steps):
    with_adrs(project, "a")
    lane = steps.approved("a", {f"{ADR}/0002-a.md": "a\n"})
    project.write(f"{ADR}/0002-mine.md", "mine\n")
    project.commit()

    steps.land(lane)
    assert (lane.returns[-1].cause, lane.failures) == ("sequence", 0)
    assert steps.verify(lane, "true") is None

    assert "0002-a.md` has the number of `0002-mine.md" in steps.brief_of(lane)
    assert "0002-a.md has the number of 0002-mine.md" in told(steps.status())


def test_a_todo_that_names_a_number_that_is_taken_by_now(project, steps):
    with_adrs(project, "a", files=f"{ADR}/0001-a.md")
    lane = steps.start("a")
    assert "even if a todo names another number" in steps.brief_of(lane)

    steps.verify(lane, {f"{ADR}/0001-a.md": "a\n", f"{ADR}/0001-first.zh-TW.md": "一\n"})
    assert steps.brief_of(lane).count("has the number of `0001-first.md") == 1

    steps.review(lane, "changes")
    steps.verify(lane, f"cd {ADR}; mv 0001-a.md 0002-a.md; rm *TW.md")
    assert "has the number" not in steps.brief_of(lane) and "no todo names it" not in steps.brief_of(lane)
    assert "has the number" not in told(steps.status())


@pytest.mark.parametrize(("ending", "is_refused"), [("py", True), ("md", False)])
def test_a_migration_is_not_undone_from_under_a_later_one(project, steps, ending, is_refused):
    for number, topic in enumerate("ab", 1):
        steps.landed(topic, {f"steps/000{number}-{topic}.{ending}": ""})
    steps.release()

    said = project.takeover("undo", "a", "--yes", code=1 if is_refused else 0).text

    assert ("later work has put 0002-b.py after its own in steps" in said) == is_refused
    project.takeover("undo", "b", "--yes")
    if is_refused:
        project.takeover("undo", "a", "--yes")


def test_a_builder_is_told_of_all_that_has_landed_in_its_conflict_while_it_waited(steps):
    lane = steps.built("a", {"README.md": "a\n"})
    steps.landed("b", {"README.md": "b\n"})
    steps.verify(lane)
    steps.landed("c", {"README.md": "c\n"})

    brief = steps.brief(lane)

    assert "What `b` was for" in brief and "What `c` was for" in brief


def test_a_merge_that_needs_no_builder_does_not_hide_what_a_sequence_has_gained(project, steps):
    with_adrs(project, "a")
    lane = steps.built("a", {f"{ADR}/0002-a.md": "a\n", "README.md": "# shop\nthe lane\n"})
    project.write("README.md", "# shop\nthe user\n")
    project.commit()
    assert steps.verify(lane).cause == "joint"

    project.write(f"{ADR}/0002-mine.md", "mine\n")
    project.commit()

    assert "has added `0002-mine.md` to it" in steps.brief(lane)


def test_work_that_is_tried_again_is_told_what_its_sequence_has_gained(project, steps):
    with_adrs(project, "ab")
    steps.approved("a", {f"{ADR}/0002-a.md": "a\n"})
    steps.release()
    project.takeover("abandon", "a")
    steps.landed("b", {f"{ADR}/0002-b.md": "b\n"})
    steps.release()
    project.takeover("retry", "a")

    assert "has added `0002-b.md` to it" in steps.brief(steps.open("a"))


def test_lanes_that_fail_together_take_turns_and_the_first_return_is_free(project, steps):
    agent = "def builder(): write(f'db/{topic}', str(len(os.listdir('db'))))"
    project.write("db/base", "1")
    no_twins = "cat db/* | python -S -c 'numbers = input(); assert len(set(numbers)) == len(numbers)'"
    start(project, *"abcd", agent=agent, checks={"test": no_twins}, run={"attempts": 1})
    for topic in "abcd":
        steps.approved(topic, {f"db/{topic}": "2"})
    steps.release()

    project.run()

    assert project.done() == list("abcd")
    assert len(project.calls()) == 6


def test_a_second_failure_together_costs_an_attempt(project, steps):
    start(project, "a", agent=None, checks={"test": "test ! -e a.txt || ! ls | grep -q enemy"})
    lane = steps.approved("a")
    failures = []
    for _ in range(2):
        project.write("enemy", "")
        project.commit()
        steps.land(lane)
        failures.append((lane.returns[-1].cause, lane.failures))
        (project.root / "enemy").unlink()
        project.commit()
        steps.approve(lane, "true")

    assert failures == [("together", 0), ("together", 1)]


def test_lanes_that_add_code_at_one_place_cost_two_calls_each(project):
    agent = f"{ALL_AT_ONCE}def builder(): sh(f'echo {{topic}} >> README.md'); meet(*'abcd')"
    start(project, *"abcd", agent=agent, checks={})

    said = project.takeover("run", "--yes").text

    assert sorted(project.read("README.md").split()[2:]) == list("abcd")
    assert len(project.calls()) == 8
    assert "to land, since they meet in README.md" in said
    assert "Sent back" not in project.takeover("report").text


def test_a_lane_is_reviewed_once_the_lane_that_it_meets_has_gone_back(project, steps):
    start(project, *"abc", agent=None, checks={})
    a = steps.in_review("a", {"README.md": "a\n"})
    for topic, files in (("b", {"README.md": "b\n"}), ("c", {"c.txt": ""})):
        lane = steps.start(topic)
        write(lane, files)
        steps.hand_in(lane)
    steps.release()

    assert jobs(project.next()) == ["a reviewer", "c reviewer"]
    assert project.lanes()["b"]["reason"] == "waits for a to land, since they meet in README.md"

    steps.review(steps.lane(a.topic), "changes", findings=["No"])
    steps.release()
    assert jobs(project.next()) == ["a builder", "b reviewer", "c reviewer"]


def test_the_person_who_reviews_finds_all_reviews_ready(project):
    agent = f"{ALL_AT_ONCE}def builder(): write('README.md', topic); meet(*'ab')"
    start(project, *"ab", agent=agent, checks={}, run={"reviewer": "person"})

    assert jobs(project.run(code=3)) == ["a reviewer", "b reviewer"]
