"""Files that every lane touches, such as changelogs and lock files, cost no agent."""

import pytest

from handoff_takeover.core.landing import revert
from handoff_takeover.core.lanes import conflict_watch
from support.documents import told
from support.meddling import hook
from support.project import start
from support.sloppy import begin
from support.steps import sh

TOP, RELEASED = "# Changelog\n\n", "## 1.0\n\n### Added\n\n- Old\n"
NEW = "## Unreleased\n\n### Added\n\n"
# As a real one does, it keeps the version that the lock file has.
LOCK_TOOL = """
for name in $(grep -v '^#' manifest | sort); do grep "^$name " deps.lock || echo "$name 1"; done > next
mv next deps.lock
"""
KEEP_BOTH_SIDES = "sed -i -e '/^<<<<<<</d' -e '/^=======$/d' -e '/^>>>>>>>/d' $(git diff --name-only --diff-filter=U)"
INSTALLED = {"setup": "cp requirements.txt installed", "test": 'test "$(cat installed)" = "$(cat requirements.txt)"'}


def side_by_side(steps, topics, change, extra="", checks=None):
    """Approved lanes on the same commit. `change(topic)` gives the files of each."""
    start(steps.project, *topics, agent=None, extra=extra, checks=checks or {})
    return [steps.approved(topic, change(topic)) for topic in topics]


def second_round(steps, first, second):
    """The first lane lands, and the second goes back. Returns the conflicts that are left for its builder."""
    steps.land_all(first, second)
    assert (first.phase, second.phase) == ("finished", "returned")
    steps.brief(second)
    return sh(second, "git diff --name-only --diff-filter=U").split()


def resolve_and_land(steps, lane):
    steps.approve(lane, KEEP_BOTH_SIDES)
    steps.land_and_end(lane)


def changelog(*topics):
    lines = "".join(f"- {topic}\n" for topic in topics)
    return f"{TOP}{NEW}{lines}\n{RELEASED}"


def add_a_line(topic):
    return {"CHANGELOG.md": changelog(topic)}


def lock_table(project, command="sh lock.sh"):
    project.write("lock.sh", LOCK_TOOL)
    project.write("manifest", "# for a\n#\n#\n# for b\n#\n#\n# for c\n#\n#\nzlib\n")
    project.write("deps.lock", "zlib 1\n")
    return f'[merge.regenerate]\n"deps.lock" = "{command}"\n'


def adding_dependencies(steps, topics, command="sh lock.sh", version=1, checks=None):
    table = lock_table(steps.project, command)
    manifest = steps.project.read("manifest")

    def change(topic):
        return {
            "manifest": manifest.replace(f"# for {topic}\n", f"# for {topic}\nlib-{topic}\n"),
            "deps.lock": f"lib-{topic} {version}\nzlib 1\n",
        }

    return side_by_side(steps, topics, change, table, checks)


def test_eight_lanes_that_each_add_a_changelog_line_land_with_no_second_round(project, steps):
    project.write("CHANGELOG.md", TOP + RELEASED)
    lanes = side_by_side(steps, "abcdefgh", add_a_line)
    conflict_watch.predict(steps.ws)

    steps.land(*lanes)

    assert project.done() == list("abcdefgh")
    assert project.read("CHANGELOG.md") == changelog(*"abcdefgh")
    assert not steps.ws.state.predicted_conflicts


def test_a_changelog_in_which_a_lane_edits_a_line_goes_to_the_builder(project, steps):
    project.write("CHANGELOG.md", "- Old\n")
    texts = {"a": "- a\n- Old\n", "b": "- Odd\n"}
    a, b = side_by_side(steps, "ab", lambda topic: {"CHANGELOG.md": texts[topic]})

    assert second_round(steps, a, b) == ["CHANGELOG.md"]


@pytest.mark.parametrize(
    ("union", "path"),
    [("", "packages/web/CHANGES.rst"), ('[merge]\nunion = ["docs/*.list"]', "docs/people.list")],
    ids=["a usual name in a package", "listed"],
)
def test_the_config_says_which_files_are_merged_by_line(project, steps, union, path):
    project.write(path, "- Old\n")

    steps.land(*side_by_side(steps, "ab", lambda topic: {path: f"- {topic}\n- Old\n"}, union))

    assert project.read(path) == "- a\n- b\n- Old\n"


def test_a_changelog_that_the_config_no_longer_lists_is_a_file_like_any_other(project, steps):
    project.write("CHANGELOG.md", "- Old\n")
    union = '[merge]\nunion = ["docs/*.list"]'
    a, b = side_by_side(steps, "ab", lambda topic: {"CHANGELOG.md": f"- {topic}\n- Old\n"}, union)

    steps.land_all(a, b)

    assert [back.cause for back in b.returns] == ["joint"]


def test_a_builder_that_resolves_a_real_conflict_is_spared_the_changelog_though_post_checkout_fails(project, steps):
    project.write("CHANGELOG.md", TOP + RELEASED)
    hook(project, "post-checkout", "exit 2")
    a, b = side_by_side(steps, "ab", lambda topic: add_a_line(topic) | {"README.md": f"{topic}\n"})

    assert second_round(steps, a, b) == ["README.md"]

    resolve_and_land(steps, b)
    assert project.read("CHANGELOG.md") == changelog("a", "b")


def test_a_changelog_that_git_merges_without_a_conflict_has_no_heading_twice_in_a_lane_that_catches_up(project, steps):
    old = "## Unreleased\n\n### Changed\n\n- Old\n"
    project.write("CHANGELOG.md", old)
    texts = {"a": f"{old}\n### Added\n\n- a\n", "b": old.replace("###", "### Added\n\n- b\n\n###")}
    a, b = side_by_side(steps, "ab", lambda topic: {"CHANGELOG.md": texts[topic], "README.md": f"{topic}\n"})

    second_round(steps, a, b)
    resolve_and_land(steps, b)

    lines = project.read("CHANGELOG.md").splitlines()
    assert [lines.count(line) for line in ("### Added", "- a", "- b")] == [1, 1, 1]


def test_undo_takes_one_line_out_of_a_merged_changelog(project, steps):
    project.write("CHANGELOG.md", TOP + RELEASED)
    steps.land(*side_by_side(steps, "abc", add_a_line))

    assert revert.land(steps.takeover, steps.lane("a"))

    assert project.read("CHANGELOG.md") == changelog("b", "c")


def test_a_lock_file_is_made_again_with_no_agent_for_the_gate_and_for_an_undo(project, steps):
    adding_dependencies(steps, "abc", checks={"e2e": f"cat deps.lock > {project.shared}/gated"})
    steps.release()

    assert project.next(code=0)["finished"]

    assert project.read("deps.lock") == "lib-a 1\nlib-b 1\nlib-c 1\nzlib 1\n" == (project.shared / "gated").read_text()
    assert project.git("status", "--porcelain") == ""

    project.takeover("undo", "a")

    assert project.read("deps.lock") == "lib-b 1\nlib-c 1\nzlib 1\n"


def test_the_command_that_makes_a_lock_file_needs_consent(project):
    start(project, "a", agent=None, checks={})
    project.next()
    project.configure(None, checks={}, extra=lock_table(project, "sh lock.sh --again"))
    project.commit()

    said = project.takeover("next", code=3).err

    assert "sh lock.sh --again" in said
    assert "--yes" in said


def test_an_upgrade_made_in_the_lock_file_alone_goes_to_the_builder(project, steps):
    a, b = adding_dependencies(steps, "ab", version=2)

    assert second_round(steps, a, b) == ["deps.lock"]

    resolve_and_land(steps, b)
    assert sorted(project.read("deps.lock").splitlines()) == ["lib-a 2", "lib-b 2", "zlib 1"]


@pytest.mark.parametrize(
    "command", ["false", "sh lock.sh; test $(grep -c lib- manifest) = 1"], ids=["always", "on the merged manifest"]
)
def test_a_lock_file_whose_command_fails_goes_to_the_builder(steps, command):
    a, b = adding_dependencies(steps, "ab", command)

    assert second_round(steps, a, b) == ["deps.lock"]

    assert sorted(sh(b, f"{KEEP_BOTH_SIDES} && cat deps.lock").splitlines()) == ["lib-a 1", "lib-b 1", "zlib 1"]


def begin_with_requirements(steps):
    steps.project.write(".gitignore", "installed\n")
    steps.project.write("requirements.txt", "zlib\n")
    return begin(steps, checks=INSTALLED)


def test_setup_runs_again_in_a_lane_when_the_target_brings_a_new_dependency(project, steps):
    lane = begin_with_requirements(steps)
    steps.approve(lane, "echo the lane > README.md")
    project.write("README.md", "the user")
    project.write("requirements.txt", "zlib\nleft-pad\n")
    project.commit()

    steps.land(lane)
    steps.brief(lane)

    assert (lane.worktree / "installed").read_text() == "zlib\nleft-pad\n"
    assert steps.verify(lane, "echo both > README.md") is None


@pytest.mark.parametrize(("path", "is_told"), [("requirements.txt", True), ("other.txt", False)])
def test_a_builder_need_not_install_a_dependency_and_the_user_is_told_to(steps, path, is_told):
    lane = begin_with_requirements(steps)

    steps.approve(lane, f"echo left-pad > {path}")
    steps.land(lane)

    assert lane.phase == "finished"
    assert ("your checkout needs `cp requirements.txt installed`" in told(steps.status())) == is_told
