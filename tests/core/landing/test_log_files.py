"""Which files of a topic's folder enter git when it lands."""

import pytest

from support.documents import warnings
from support.landings import CLOSED, TODO, land_approved
from support.observing import all_history, docs_in_git
from support.project import start

KEY = "ghp_" + "madeup0000" * 4
UNFIT = {
    ".env": "PASSWORD=DECOY\n",
    "traces/login.har": f'{{"Authorization": "Bearer {KEY}", "note": "DECOY"}}\n',
    "dump.sql": "DECOY\n" * 2_000_000,
}
LITTER = {"node_modules/left/index.js": "DECOY\n", "screens/.DS_Store": "DECOY"}


def test_an_unfit_attachment_stays_out_of_git_and_on_the_disk(approved):
    attachments = UNFIT | LITTER
    for name, content in attachments.items():
        approved.write(f"docs/handoffs/a/{name}", content)
    approved.write("docs/handoffs/a/sketch.sh", "echo fine\n").chmod(0o755)

    found = land_approved(approved)

    assert docs_in_git(approved) == [CLOSED, "docs/handoffs/done/a/sketch.sh"]
    assert "DECOY" not in all_history(approved)
    assert [name for name in attachments if approved.read(f"docs/handoffs/done/a/{name}") != attachments[name]] == []
    assert approved.git("diff", "HEAD") == ""
    [warning] = warnings(found)
    assert [name for name in attachments if name in warning] == list(UNFIT)


@pytest.mark.parametrize("rule", ["ignored", "encrypted"])
@pytest.mark.parametrize("private", ["*", "*.csv"], ids=["the topic", "an attachment"])
def test_what_is_private_at_the_open_path_stays_out_of_git_even_when_the_user_adds_all(
    approved_untracked, rule, private
):
    project = approved_untracked
    if rule == "ignored":
        project.write(".gitignore", f"docs/handoffs/a/{private}\n")
    else:
        project.write(".gitattributes", f"docs/handoffs/a/{private} filter=crypt\n")
        for direction in "clean", "smudge":
            project.git("config", f"filter.crypt.{direction}", "tr A-Z N-ZA-M")
    project.log("a", f"### Context\n{'DECOY' if private == '*' else 'Nothing secret'}\n{TODO}")
    project.write("docs/handoffs/a/客戶 [1].csv", "DECOY\n")
    project.commit()

    land_approved(project)
    project.commit("All that git sees")

    assert "DECOY" not in all_history(project)
    assert project.read("docs/handoffs/done/a/客戶 [1].csv") == "DECOY\n"
    assert (project.landed(), project.done()) == (["a"], ["a"])


def test_a_committed_attachment_moves_along_and_a_deleted_one_does_not_come_back(project, steps):
    project.write("docs/handoffs/a/.env", "OLD=1\n")
    project.write("docs/handoffs/a/regret.txt", "")
    start(project, "a")
    project.write("docs/handoffs/a/.env", "OLD=1\nNEW=DECOY\n")
    (project.root / "docs/handoffs/a/regret.txt").unlink()

    steps.land(steps.approved())

    assert docs_in_git(project) == ["docs/handoffs/done/a/.env", CLOSED]
    assert "DECOY" not in all_history(project) and "DECOY" in project.read("docs/handoffs/done/a/.env")


def test_a_log_with_a_credential_is_not_committed(approved_untracked):
    project = approved_untracked
    project.log("a", "### Context\nIt is " + "AKIA" + "X" * 16 + f"\n{TODO}")

    land_approved(project)

    assert (project.landed(), project.git("ls-files", "docs")) == (["a"], "")


@pytest.mark.parametrize("kind", ["untracked", "staged", "edited", "ignored"])
def test_a_log_that_is_not_committed_reaches_its_agents_and_closes(project, steps, kind):
    project.write(".gitignore", "docs/handoffs/\n" if kind == "ignored" else "")
    if kind == "edited":
        project.log("a")
    start(project)
    project.log("a", "### Context\nOnly on this disk.\n\n### Todos\n- [ ] T1 Write the file\n")
    project.write("docs/handoffs/a/notes/sketch.txt", "An attached sketch.\n")
    if kind == "staged":
        project.git("add", "-A")

    lane = steps.start()
    builders_brief = steps.brief_of(lane)
    (lane.worktree / "a.txt").write_text("done\n")
    assert steps.verify(lane) is None
    reviewers_brief = steps.brief_of(lane)
    steps.review(lane)
    steps.land(lane)

    for brief in builders_brief, reviewers_brief:
        assert "Only on this disk." in brief
        assert "An attached sketch." in brief
    assert project.read("docs/handoffs/done/a/notes/sketch.txt") == "An attached sketch.\n"
    assert project.git("status", "--porcelain") == ""
    assert len(project.git("ls-files", "docs").split()) == (0 if kind == "ignored" else 2)
    assert ("uncommitted" in " ".join(warnings(steps.status()))) == (kind == "ignored")
