"""Where two lanes only add lines at one place, both are kept, and no builder is paid."""

import pytest

from handoff_takeover.core.jobs import verify
from handoff_takeover.core.landing import revert
from support.proving import CALC, COUNTS_ONLY, OLD, TEST, UNITTEST, case, with_unittest
from support.steps import sh

OLD_CLAIM = {"add": "calc.add(2, 3) == 5"}


def with_tests(*names):
    return case(**OLD_CLAIM, **{name: f"__import__('{name}').IS_THERE" for name in names})


def own_module_and_a_test(topic):
    return {f"{topic}.py": "IS_THERE = True\n", OLD: with_tests(topic)}


def function(name):
    return f"\n\ndef {name}():\n    return 1\n"


def begin(steps, test=UNITTEST, **more):
    with_unittest(steps.project, test=test, proof="off", **more)
    steps.run_baseline()


def join(steps, lane):
    """The steps that follow a return for a joint."""
    assert (lane.returns[-1].cause, steps.brief(lane)) == ("joint", "")
    return steps.verify(lane)


def test_tests_that_three_lanes_append_to_one_file_land_together_with_no_second_review(project, steps):
    begin(steps)
    lanes = [steps.in_review(topic, own_module_and_a_test(topic)) for topic in "abc"]
    for lane in lanes:
        steps.review(lane)

    steps.land(*lanes)

    assert (steps.gated(), project.done()) == ([[], ["a", "b", "c"]], ["a", "b", "c"])
    assert project.read(OLD) == with_tests(*"abc")

    assert revert.land(steps.takeover, steps.lane("b"))
    assert project.read(OLD) == with_tests("a", "c")


# Each passes alone. Together, b's lines take a's test away, and nothing fails.
HIDES_A_TEST = "\nif hasattr(Case, 'test_a'):\n    del Case.test_a\n"


@pytest.mark.parametrize("test", [UNITTEST, COUNTS_ONLY])
@pytest.mark.parametrize("is_approved_first", [True, False], ids=["in the gate", "before its review"])
def test_a_joint_that_hides_a_test_goes_to_the_builder_at_no_cost(project, steps, test, is_approved_first):
    begin(steps, test)
    a = steps.in_review("a", own_module_and_a_test("a"))
    b = steps.built("b", {OLD: with_tests() + HIDES_A_TEST})
    steps.review(a)

    if is_approved_first:
        steps.approve(b)
        steps.land_all(a, b)
    else:
        steps.land(a)
        steps.verify(b)

    assert (project.done(), b.phase, b.failures) == (["a"], "returned", 0)
    brief = steps.brief(b)
    assert f"not all tests in {OLD} still run" in brief
    assert ("Case.test_a" in brief) == (test == UNITTEST)


@pytest.mark.parametrize("has_a_joint", [False, True], ids=["a clean merge", "beside a joint in code"])
def test_two_tests_of_one_name_do_not_land_though_git_sees_no_conflict(project, steps, has_a_joint):
    begin(steps, files={OLD: case(one=1, two=2)})
    code = {topic: {"calc.py": CALC + function(topic)} if has_a_joint else {} for topic in "ab"}
    b = steps.built("b", {OLD: case(one=1, two=2, new=4)} | code["b"])
    steps.landed("a", {OLD: case(one=1, new=3, two=2)} | code["a"])

    back = steps.verify(b)
    if has_a_joint:
        back = join(steps, b)

    assert (str(back.summary), b.failures) == (f"merged with main, {OLD} defines Case.test_new twice", 0)


def test_a_changelog_that_one_side_has_released_goes_to_the_builder(steps):
    begin(steps, files={"CHANGELOG.md": "## Next\n\n- old\n"})
    b = steps.built("b", {"CHANGELOG.md": "## Next\n\n- b\n- old\n"})
    steps.landed("a", {"CHANGELOG.md": "## 1.0\n\n- a\n- old\n"})

    assert steps.verify(b).cause == "conflict"


def test_with_a_runner_that_gives_no_counts_a_reviewer_sees_the_joint_in_the_tests(project, steps):
    begin(steps, TEST)
    b = steps.built("b", own_module_and_a_test("b"))
    steps.landed("a", own_module_and_a_test("a"))

    steps.verify(b)

    assert join(steps, b) is None
    assert f"- `{OLD}:9`" in steps.brief_of(b)


def test_a_joint_in_code_is_made_before_the_one_review_and_that_names_it(project, steps):
    begin(steps)
    b = steps.built("b", {"calc.py": CALC + function("b")})
    steps.landed("a", {"calc.py": CALC + function("a")})

    steps.verify(b)
    assert join(steps, b) is None

    assert "- `calc.py:9`" in steps.brief_of(b)
    steps.review_and_land(b)
    assert project.read("calc.py") == CALC + function("a") + function("b")
    assert (b.work.round, b.failures) == (1, 0)


def test_a_joint_in_code_never_lands_on_an_approval_from_before_it(project, steps):
    begin(steps)
    b = steps.approved("b", {"calc.py": CALC + function("b")})
    steps.landed("a", {"calc.py": CALC + function("a")})

    steps.land(b)

    assert project.done() == ["a"]
    assert join(steps, b) is None
    assert "- `calc.py:9`" in steps.brief_of(b)
    steps.review(b, "changes", findings=["Name it better"])
    steps.verify(b, "echo >> calc.py")
    assert "joint" not in steps.brief_of(b)


def test_a_joint_that_fails_the_tests_is_no_fault_of_the_lane(project, steps):
    begin(steps, f"test $(grep -c '^def' calc.py) -lt 3 && {UNITTEST}")
    b = steps.built("b", {"calc.py": CALC + function("b")})
    steps.landed("a", {"calc.py": CALC + function("a")})
    steps.verify(b)

    back = join(steps, b)

    assert "fails together with a" in str(back.summary)
    assert b.failures == 0
    assert "both added lines at `calc.py:9`" in steps.brief(b)


def test_nor_is_a_joint_that_fails_only_in_the_gate(steps):
    begin(steps, e2e="test $(grep -c '^def' calc.py) -lt 3")
    b = steps.built("b", {"calc.py": CALC + function("b")})
    steps.landed("a", {"calc.py": CALC + function("a")})
    steps.verify(b)
    join(steps, b)

    steps.review_and_land(b)

    assert (b.returns[-1].cause, b.failures) == ("together", 0)


def test_a_builder_gets_only_the_files_that_truly_conflict(project, steps):
    begin(steps)
    b = steps.built("b", {"calc.py": CALC + function("b"), "README.md": "b\n"})
    steps.landed("a", {"calc.py": CALC + function("a"), "README.md": "a\n"})
    assert steps.verify(b).paths == ["README.md"]

    steps.brief(b)

    assert sh(b, "git diff --name-only --diff-filter=U").split() == ["README.md"]
    assert steps.verify(b, "echo a and b > README.md") is None
    assert "- `calc.py:9`" in steps.brief_of(b)


@pytest.mark.parametrize(
    ("path", "files"),
    [
        ("yarn.lock", {"yarn.lock": "old\n"}),
        ("go.sum", {"go.sum": "old\n"}),
        ("new.py", {}),
        ("CHANGELOG.md", {}),
        ("data.txt", {"data.txt": "old\n", ".gitattributes": "data.txt -merge\n"}),
    ],
)
def test_a_lock_file_a_new_file_and_one_that_git_may_not_merge_go_to_the_builder(steps, path, files):
    begin(steps, files=files)
    b = steps.built("b", {path: "old\nb\n"})
    steps.landed("a", {path: "old\na\n"})

    back = steps.verify(b)

    assert (back.cause, back.paths) == ("conflict", [path])
    assert f"There are conflicts in `{path}`" in steps.brief(b)


def test_a_file_that_was_there_and_empty_is_not_one_that_both_created(project, steps):
    begin(steps, files={"CHANGELOG.md": "", "names.txt": ""})
    b = steps.built("b", {"CHANGELOG.md": "- b\n", "names.txt": "b\n"})
    steps.landed("a", {"CHANGELOG.md": "- a\n", "names.txt": "a\n"})

    back = steps.verify(b)

    assert (back.cause, back.paths) == ("joint", ["names.txt"])


def test_what_the_person_has_said_meanwhile_reaches_a_builder_before_the_review(project, steps):
    begin(steps)
    b = steps.built("b", {"calc.py": CALC + function("b")})
    steps.landed("a", {"calc.py": CALC + function("a")})
    steps.verify(b)

    project.log("b", "### Todos\n- [ ] T1 Write something else\n")

    assert "Write something else" in steps.brief(b)


def test_a_run_does_not_call_the_reviewer_of_a_lane_that_has_come_to_conflict(project, steps):
    project.configure("def builder(): write('README.md', 'both')")
    steps.in_review("a", {"README.md": "the lane\n"})
    steps.release()
    project.write("README.md", "the user\n")
    project.commit()

    project.run()

    assert [call["role"] for call in project.calls()] == ["builder", "reviewer"]


def test_a_review_that_has_not_begun_is_called_off_when_the_target_gains_a_conflict(project, steps):
    lane = steps.in_review("a", {"README.md": "the lane\n"})
    project.write("other.txt", "")
    project.commit()
    verify.send_back_if_overtaken(steps.takeover, lane)
    assert lane.phase == "reviewing"

    project.write("README.md", "the user\n")
    project.commit()
    verify.send_back_if_overtaken(steps.takeover, lane)

    assert (lane.phase, lane.returns[-1].cause) == ("returned", "conflict")
