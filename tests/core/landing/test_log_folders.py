"""A topic's folder on disk follows its landing, and nothing in it or in its way is lost."""

import pytest

from support.documents import warnings
from support.landings import CLOSED, LOG, TODO, during_the_gate, land_approved, prepared
from support.library import look
from support.observing import builders, docs_in_git, moves
from support.project import start
from support.steps import Steps


def test_an_empty_folder_beside_a_committed_log_moves_along(approved):
    (approved.root / "docs/handoffs/a/screens").mkdir()

    assert land_approved(approved)["finished"]

    assert sorted(path.name for path in approved.root.glob("docs/handoffs/*/**/*")) == ["a", "log.md", "screens"]


@pytest.mark.usefixtures("as_the_person")
def test_a_late_remark_moves_to_done_uncommitted(project, steps):
    topics = ["committed", "edited", "staged", "untracked"]  # how each log is kept
    remark = "for t in docs/handoffs/*; do sed -i.old s/First/Late/ $t/log.md; rm $t/*.old; echo > $t/late.txt; done"
    for topic, context in ("committed", "First"), ("edited", "Older"), ("staged", "Older"):
        project.log(topic, f"### Context\n{context}\n{TODO}")
    start(project, checks=during_the_gate(project, remark))
    for topic in topics:
        project.log(topic, f"### Context\nFirst\n{TODO}")
    project.git("add", "docs/handoffs/staged")

    steps.land(*map(steps.approved, topics))

    assert steps.status()["finished"] and len(moves(project)) == 1
    for topic in topics:
        done = f"docs/handoffs/done/{topic}"
        assert "First" in project.git("show", f"main:{done}/log.md"), topic
        assert "Late" in project.read(f"{done}/log.md") and "[x] T1" in project.read(f"{done}/log.md"), topic
        assert steps.lane(topic).returns == [], topic
    assert project.git("status", "--porcelain").split("\n") == [
        *(f" M docs/handoffs/done/{topic}/log.md" for topic in topics),
        *(f"?? docs/handoffs/done/{topic}/late.txt" for topic in topics),
    ]


def kill_as_an_untracked_log_lands(project):
    start(project, agent="def builder(): write(f'{todos[0]}.txt')")
    project.log("a")
    project.write("docs/handoffs/a/.env", "ours\n")
    project.killed(["Landed"], "run", "--yes", code=-9)


@pytest.fixture
def killed(tmp_path):
    """The target has moved, and the folder has not."""
    return prepared(tmp_path, kill_as_an_untracked_log_lands)


def test_a_todo_that_is_added_between_a_kill_and_the_next_run_is_built(killed):
    (killed.root / "docs/handoffs/a/.env").unlink()
    killed.write(LOG, killed.read(LOG) + "- [ ] T2 Write more\n")

    assert killed.run()["finished"]

    assert [call["todos"] for call in killed.calls("builder")] == [["T1"], ["T2"]]
    assert (docs_in_git(killed), killed.git("status", "--porcelain")) == ([CLOSED], "")


def test_a_folder_that_git_checks_out_between_a_kill_and_the_next_run_loses_nothing(killed):
    killed.git("checkout", ".")

    assert killed.run()["finished"]

    assert killed.git("status", "--porcelain") == "?? docs/handoffs/done/a/.env"
    assert builders(killed) == ["a"]


def test_a_file_that_gets_in_the_way_after_a_kill_is_kept_aside(killed):
    killed.git("config", "status.showUntrackedFiles", "no")
    killed.write("docs/handoffs/done/a/.env", "theirs\n")

    assert killed.run()["finished"]

    assert killed.read("docs/handoffs/done/a/.env") == "ours\n"
    assert [path.read_text() for path in killed.root.glob(".git/handoff/aside/*")] == ["theirs\n"]


def land_on_main(project):
    """Gives the status."""
    with Steps(project) as steps:
        steps.options.target = "main"
        steps.landed()
        return steps.status()


@pytest.mark.parametrize("kept", ["committed", "untracked"])
def test_from_another_branch_the_log_lands_and_the_user_can_switch_to_it(project, kept):
    if kept == "committed":
        project.log("a")
    start(project)
    project.git("switch", "-qc", "mine")
    project.log("a")

    land_on_main(project)
    project.git("switch", "-q", "main")

    assert (docs_in_git(project), project.git("status", "--porcelain")) == ([CLOSED], "")
    assert look(project)["finished"]


def test_an_older_copy_of_a_log_never_replaces_newer_entries_on_the_target(project):
    start(project, "a")
    project.git("branch", "mine")
    project.write(LOG, "### Context\nA teammate wrote this.\n" + project.read(LOG))
    project.commit()
    project.git("switch", "-q", "mine")

    found = land_on_main(project)

    assert "A teammate wrote this." in project.git("show", f"main:{LOG}")
    assert project.landed() == ["a"] and "your copy lacks" in warnings(found)[0]


def test_an_edited_log_in_the_checkout_that_has_the_target_does_not_block_the_landing(project, tmp_path):
    start(project, "a")
    project.git("switch", "-qc", "mine")
    project.git("worktree", "add", "-q", str(tmp_path / "other"), "main")
    (tmp_path / "other" / LOG).write_text("Mine\n")

    land_on_main(project)

    assert (docs_in_git(project), (tmp_path / "other" / LOG).read_text()) == ([CLOSED], "Mine\n")
