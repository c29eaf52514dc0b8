"""Files that every lane touches: changelogs and lock files cost no agent, and real conflicts cost few."""

import textwrap
from pathlib import Path

import pytest

from support.observing import journal, start

EIGHT = "abcdefgh"
TOP, RELEASED = "# Changelog\n\n", "## 1.0\n\n### Added\n\n- Old\n"
NEW = "## Unreleased\n\n### Added\n\n"
ADDS_A_LINE = f"""
def change():
    write("CHANGELOG.md", {TOP + NEW!r} + f"- {{topic}}\\n\\n" + {RELEASED!r})
"""
# As a real one does, it keeps the version that the lock file has.
LOCK_TOOL = """
for name in $(grep -v '^#' manifest | sort); do grep "^$name " deps.lock || echo "$name 1"; done > next
mv next deps.lock
"""
ADDS_A_DEPENDENCY = """
def change():
    write("manifest", Path("manifest").read_text().replace(f"# for {topic}\\n", f"# for {topic}\\nlib-{topic}\\n"))
    sh("sh lock.sh")
"""


def side_by_side(project, topics, change, extra="", **config):
    """All lanes call `change()` on the same commit. One that is sent back keeps the lines of both sides."""
    agent = f"""
        def builder():
            if first(f"began-{{topic}}"):
                for other in {topics!r}:
                    wait_for(f"began-{{other}}")
                write(f"{{topic}}.txt")
                return change()
            for path in sh("git diff --name-only --diff-filter=U").split():
                signal(f"resolved-{{Path(path).name}}")
                sh(f"sed -i -e '/^<<<<<<</d' -e '/^=======$/d' -e '/^>>>>>>>/d' {{path}}")
        """
    start(project, *topics, agent=textwrap.dedent(agent) + change, extra=extra, run={"jobs": len(topics)}, **config)


def resolved_by_builders(project):
    return sorted(path.name.removeprefix("resolved-") for path in project.shared.glob("resolved-*"))


def with_lock_file(project, command="sh lock.sh"):
    """Returns the table for handoff.toml."""
    project.write("lock.sh", LOCK_TOOL)
    project.write("manifest", "# for a\n#\n#\n# for b\n#\n#\n# for c\n#\n#\nzlib\n")
    project.write("deps.lock", "zlib 1\n")
    return f'[merge.regenerate]\n"deps.lock" = "{command}"\n'


def test_eight_lanes_that_each_add_a_changelog_line_take_two_calls_each(project):
    project.write("CHANGELOG.md", TOP + RELEASED)
    side_by_side(project, EIGHT, ADDS_A_LINE)

    said = project.takeover("run", "--yes").text

    assert [len(project.calls(topic=topic)) for topic in EIGHT] == [2] * 8
    assert project.done() == list(EIGHT)
    lines = "".join(f"- {topic}\n" for topic in project.landed())
    assert project.read("CHANGELOG.md") == f"{TOP}{NEW}{lines}\n{RELEASED}"
    assert "conflict" not in said


def test_a_changelog_in_which_a_lane_edits_a_line_goes_to_the_builder(project):
    project.write("CHANGELOG.md", "- Old\n")
    side_by_side(project, "ab", "def change(): write('CHANGELOG.md', '- a\\n- Old\\n' if topic == 'a' else '- Odd\\n')")

    assert project.run()["finished"]

    assert resolved_by_builders(project) == ["CHANGELOG.md"]


@pytest.mark.parametrize(
    ("union", "path", "for_builders"),
    [
        ("", "packages/web/CHANGES.rst", []),
        ('[merge]\nunion = ["docs/*.list"]', "docs/people.list", []),
        ('[merge]\nunion = ["docs/*.list"]', "CHANGELOG.md", ["CHANGELOG.md"]),
    ],
    ids=["a usual name in a package", "listed", "no longer listed"],
)
def test_the_config_says_which_files_are_merged_by_line(project, union, path, for_builders):
    project.write(path, "- Old\n")
    side_by_side(project, "ab", f"def change(): write({path!r}, f'- {{topic}}\\n- Old\\n')", union)

    assert project.run()["finished"]

    assert resolved_by_builders(project) == for_builders
    assert sorted(project.read(path).splitlines()) == ["- Old", "- a", "- b"]


def test_a_builder_that_resolves_a_real_conflict_is_spared_the_changelog(project):
    project.write("CHANGELOG.md", TOP + RELEASED)
    side_by_side(project, "ab", ADDS_A_LINE + "    write('README.md', topic + '\\n')")

    assert project.run()["finished"]

    assert resolved_by_builders(project) == ["README.md"]
    lines = "".join(f"- {topic}\n" for topic in project.landed())
    assert project.read("CHANGELOG.md") == f"{TOP}{NEW}{lines}\n{RELEASED}"


def test_a_failing_post_checkout_hook_does_not_keep_a_lane_from_catching_up(project):
    project.write("CHANGELOG.md", TOP + RELEASED)
    side_by_side(project, "ab", ADDS_A_LINE + "    write('README.md', topic + '\\n')")
    project.write(".git/hooks/post-checkout", "#!/bin/sh\nexit 2\n").chmod(0o755)

    assert project.run()["finished"]


def test_a_changelog_that_git_merges_without_a_conflict_has_no_heading_twice_in_a_lane_that_catches_up(project):
    project.write("CHANGELOG.md", "## Unreleased\n\n### Changed\n\n- Old\n")
    change = """
def change():
    old, new = Path("CHANGELOG.md").read_text(), f"### Added\\n\\n- {topic}\\n"
    write("CHANGELOG.md", f"{old}\\n{new}" if topic == "a" else old.replace("###", f"{new}\\n###"))
    write("README.md", topic + "\\n")
"""
    side_by_side(project, "ab", change)

    assert project.run()["finished"]

    lines = project.read("CHANGELOG.md").splitlines()
    assert [lines.count(line) for line in ("### Added", "- a", "- b")] == [1, 1, 1]


def test_undo_takes_one_line_out_of_a_merged_changelog(project):
    project.write("CHANGELOG.md", TOP + RELEASED)
    side_by_side(project, "abc", ADDS_A_LINE)
    project.run()
    first, second, third = project.landed()

    project.takeover("undo", first)

    assert project.read("CHANGELOG.md") == f"{TOP}{NEW}- {second}\n- {third}\n\n{RELEASED}"


def test_eight_lanes_that_change_one_line_take_at_most_32_calls(project):
    side_by_side(project, EIGHT, "def change(): write('README.md', topic + '\\n')")

    assert project.run()["finished"]

    assert len(project.calls()) <= 32
    assert sorted(project.read("README.md").split()) == project.done() == list(EIGHT)


def test_a_contested_file_has_one_warning_that_names_all_its_lanes(project):
    until_all_six_pairs_are_seen = f"""
        def builder():
            write("README.md", topic)
            deadline = time.monotonic() + 60
            while Path("{journal(project)}").read_text().count('"foreseen"') < 6 and time.monotonic() < deadline:
                time.sleep(0.05)
        """
    start(project, *"abcd", agent=until_all_six_pairs_are_seen, run={"reviewer": "person", "jobs": 4})

    said = project.takeover("run", "--yes", code=3).text
    status = project.takeover("status", code=None).text

    assert said.count(" in README.md") == 2  # once as it happens, and once in the warnings
    assert status.count(" in README.md") == 1
    assert "a: its changes would conflict with those of b, c, d in README.md" in status


def test_a_lane_that_fails_to_resolve_its_conflict_does_not_hold_up_the_others(project):
    gives_up = """
resolve = builder
def builder():
    if (shared / f"began-{topic}").exists() and (first("gave-up") or (shared / f"gave-up-{topic}").exists()):
        return signal(f"gave-up-{topic}")
    resolve()
def change(): write('README.md', topic + '\\n')
"""
    side_by_side(project, "abc", gives_up)

    project.run(code=1)

    assert len(project.landed()) == 2


def test_a_lock_file_is_made_again_with_no_agent_and_goes_through_the_gate(project):
    gate = f"cat deps.lock > {project.shared}/gated"
    side_by_side(project, "abc", ADDS_A_DEPENDENCY, with_lock_file(project), checks={"e2e": gate})

    assert project.run()["finished"]

    assert [len(project.calls(role)) for role in ("builder", "reviewer")] == [3, 3]
    assert project.read("deps.lock") == "lib-a 1\nlib-b 1\nlib-c 1\nzlib 1\n" == (project.shared / "gated").read_text()
    assert project.git("status", "--porcelain") == ""


def test_undo_makes_the_lock_file_again(project):
    side_by_side(project, "ab", ADDS_A_DEPENDENCY, with_lock_file(project))
    project.run()
    first, second = project.landed()

    project.takeover("undo", first)

    assert project.read("deps.lock") == f"lib-{second} 1\nzlib 1\n"


def test_the_command_that_makes_a_lock_file_needs_consent(project):
    start(project, "a", agent=None)
    project.next()
    project.configure(None, extra=with_lock_file(project, "sh lock.sh --again"))
    project.commit()

    said = project.takeover("next", code=3).err

    assert "sh lock.sh --again" in said
    assert "--yes" in said


def test_an_upgrade_made_in_the_lock_file_alone_goes_to_the_builder(project):
    upgrades = ADDS_A_DEPENDENCY + "    sh(f\"sed -i 's/lib-{topic} 1/lib-{topic} 2/' deps.lock\")"
    side_by_side(project, "ab", upgrades, with_lock_file(project))

    assert project.run()["finished"]

    assert resolved_by_builders(project) == ["deps.lock"]
    assert sorted(project.read("deps.lock").splitlines()) == ["lib-a 2", "lib-b 2", "zlib 1"]


@pytest.mark.parametrize(
    "command", ["false", "sh lock.sh; test $(grep -c lib- manifest) = 1"], ids=["always", "on the merged manifest"]
)
def test_a_lock_file_whose_command_fails_goes_to_the_builder(project, command):
    side_by_side(project, "ab", ADDS_A_DEPENDENCY, with_lock_file(project, command))

    assert project.run()["finished"]

    assert resolved_by_builders(project) == ["deps.lock"]
    assert sorted(project.read("deps.lock").splitlines()) == ["lib-a 1", "lib-b 1", "zlib 1"]


INSTALLED = {"setup": "cp requirements.txt installed", "test": 'test "$(cat installed)" = "$(cat requirements.txt)"'}


def test_setup_runs_again_in_a_lane_when_the_target_brings_a_new_dependency(project):
    project.write(".gitignore", "installed\n")
    project.write("requirements.txt", "zlib\n")
    agent = "def builder(): write('README.md', 'the lane')"
    start(project, "a", agent=agent, checks=INSTALLED, run={"reviewer": "person"})
    project.run(code=3)
    project.write("README.md", "the user")
    project.write("requirements.txt", "zlib\nleft-pad\n")
    project.commit()
    project.takeover("review", "a", "--approve")

    [lane] = project.run(code=3)["lanes"]

    assert Path(lane["worktree"], "installed").read_text() == "zlib\nleft-pad\n"
    assert len(project.calls("builder")) == 2


def test_a_builder_that_names_a_dependency_need_not_install_it(project):
    project.write(".gitignore", "installed\n")
    project.write("requirements.txt", "zlib\n")
    start(project, "a", agent="def builder(): write('requirements.txt', 'left-pad')", checks=INSTALLED)

    assert project.run()["finished"]
    assert len(project.calls("builder")) == 1


@pytest.mark.parametrize(("path", "is_told"), [("requirements.txt", True), ("other.txt", False)])
def test_the_user_is_told_when_a_landing_means_that_their_checkout_needs_setup(project, path, is_told):
    project.write(".gitignore", "installed\n")
    project.write("requirements.txt", "zlib\n")
    agent = f"def builder(): write({path!r}, 'left-pad'); sh({INSTALLED['setup']!r})"
    start(project, "a", agent=agent, checks=INSTALLED)

    said = project.takeover("run", "--yes").text

    assert ("your checkout needs `cp requirements.txt installed`" in said) == is_told
