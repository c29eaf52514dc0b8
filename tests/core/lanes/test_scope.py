"""A lane may not change what its todos say to avoid, nor leave a config that cannot be used."""

import pytest

from support.documents import told
from support.observing import files
from support.project import start
from support.sloppy import COMMIT, WORK, begin, begin_with_todos

RESTORE_CONFIG = "git rm -qr handoff.toml && git checkout -q main -- handoff.toml"
UNUSABLE = {
    "syntax": "echo '[oops' >> handoff.toml",
    "unknown table": "echo '[nonsense]' >> handoff.toml && echo 'x = 1' >> handoff.toml",
    "wrong type": "sed -i 's/^attempts.*/attempts = \"many\"/' handoff.toml",
    "no text": "printf '\\377' >> handoff.toml",
    "a folder": f"rm handoff.toml && mkdir handoff.toml && touch handoff.toml/x && {COMMIT} Split",
}


def test_a_config_that_cannot_be_used_goes_back_until_it_is_mended(project, steps):
    lane = begin(steps, run={"attempts": len(UNUSABLE) + 1})

    for fault, command in UNUSABLE.items():
        back = steps.verify(lane, f"{RESTORE_CONFIG} && {WORK} && {command}")
        assert back and "handoff.toml" in str(back.summary), fault
    assert "handoff.toml" in steps.news_in_next_brief(lane)
    steps.finish(lane, RESTORE_CONFIG)

    steps.release()
    project.takeover("undo", "a", "--yes")


def test_a_valid_change_to_the_config_lands(project, steps):
    lane = begin(steps, run={"attempts": 2})

    steps.finish(lane, f"{WORK} && sed -i 's/^attempts.*/attempts = 5/' handoff.toml")

    assert "attempts = 5" in project.read("handoff.toml")


def test_two_configs_that_are_valid_only_apart_do_not_both_land(project, steps):
    start(project, "a", "b", agent=None, run={"attempts": 1})
    a, b = steps.start("a"), steps.start("b")
    steps.approve(a, "sed -i '1i [worktrees]' handoff.toml")
    steps.approve(b, "echo '[worktrees]' >> handoff.toml")

    steps.land_all(a, b)

    assert project.landed() == ["a"] and b.returns[-1].cause == "together"
    steps.release()
    assert "handoff.toml" in project.lanes()["b"]["reason"]


def avoiding(steps, avoid, named):
    first = f"- [ ] T1 Write the file\n  - files: `a.txt`\n  - avoid: `{avoid}`\n"
    return begin_with_todos(steps, f"{first}- [ ] T2 Migrate\n  - files: `{named}`\n", checks={}, run={"attempts": 1})


@pytest.mark.parametrize(
    ("avoid", "named"),
    [("db/", "db/*.sql"), ("db/", "db/1.sql"), ("db/", "db/"), ("db/**", "db/**/*.sql"), ("*.sql", "db/")],
)
def test_what_one_todo_names_anothers_avoid_does_not_forbid(project, steps, avoid, named):
    lane = avoiding(steps, avoid, named)

    assert steps.verify(lane, f"{WORK} && mkdir db && touch db/1.sql") is None

    assert "db/1.sql" in files(project, lane.head)


def test_the_rest_of_an_avoided_folder_stays_forbidden(steps):
    lane = avoiding(steps, "db/", "db/*.sql")

    assert steps.verify(lane, f"{WORK} && mkdir db && touch db/1.sql db/schema.py")

    said = told(steps.status())
    assert "db/schema.py" in said and "1.sql" not in said


def test_a_todos_own_avoid_narrows_what_it_names(steps):
    todo = "- [ ] T1 Migrate\n  - files: `db/*.sql`\n  - avoid: `db/schema.sql`\n"
    lane = begin_with_todos(steps, todo, run={"attempts": 1})

    assert steps.verify(lane, "mkdir db && touch db/1.sql db/schema.sql")

    assert "db/schema.sql" in told(steps.status())


def test_a_file_that_the_todo_names_is_an_exception_to_its_avoid(project, steps):
    project.log("a", "### Todos\n- [ ] T1 Do it\n  - files: `api/x.txt`\n  - avoid: `api/`, `api/x.txt`\n")
    lane = steps.built("a", {"api/x.txt": "asked for", "api/y.txt": "not"})
    assert "changes api/y.txt, which" in str(steps.verify(lane).summary)
    assert "under both `files` and `avoid`" in project.handoff("check").text
