"""Which folders hold a sequence, and which topics take turns in one."""

import pytest

from handoff_takeover.logs.model import Dependency, Log, Question, Todo
from handoff_takeover.planning import plan as planning
from handoff_takeover.planning.sequences import Sequences


def members(new, *files, listed=None):
    return Sequences(listed, lambda: files).members([new])


@pytest.mark.parametrize(
    ("folder", "old", "new"),
    [
        ("migrations/versions", "ae10_users.py", "27c6_tax.py"),
        ("backend/alembic/versions", "ae10_users.py", "27c6_tax.py"),
        ("shop/migrations", "__init__.py", "0001_initial.py"),
        ("db/migrate", "20260101120000_users.rb", "20260302140500_tax.rb"),
        ("prisma/migrations", "20260101120000_init/migration.sql", "20260302140500_tax/migration.sql"),
        ("src/main/resources/db/migration", "V1__init.sql", "V2__tax.sql"),
        ("docs/adr", "0001-first.md", "0002-second.md"),
        ("doc/architecture/decisions", "first.md", "second.md"),
        ("sql", "V7__init.sql", "V7.1__tax.sql"),
        ("規格", "0007-結帳.md", "0008-退貨.md"),
        ("rfcs", "1-process.md", "2-tax.md"),
        ("steps", "001.sql", "002.sql"),
    ],
)
def test_the_usual_folders_and_numbered_ones_are_sequences(folder, old, new):
    assert members(f"{folder}/{new}", f"{folder}/{old}", f"{folder}/README.md") == {folder: {new.partition("/")[0]}}


def test_alembic_is_known_by_its_template_under_any_name():
    assert members("schema/versions/b.py", "schema/script.py.mako", "schema/versions/a.py")
    assert not members("api/versions/b.py", "api/versions/a.py")


@pytest.mark.parametrize(
    "names",
    [
        ["2026-01-05-hello.md", "2026-01-06-again.md"],
        ["20260105_notes.md", "20260106_notes.md"],
        ["01-05-2026-notes.md", "01-06-2026-notes.md"],
        ["2025-report.md", "2026-report.md"],
        ["404.html", "500.html"],
        ["1234.feature.rst", "1301.bugfix.rst"],
        ["0.1.0.md", "0.2.0.md"],
        ["001-one.md", "cart.md", "tax.md"],
    ],
)
def test_dates_tickets_and_a_few_numbers_make_no_sequence(names):
    assert not members("notes/0003-new.md", *(f"notes/{name}" for name in names))


def test_a_file_that_only_accompanies_a_sequence_is_no_member():
    assert not members("shop/migrations/__init__.py")


@pytest.mark.parametrize("listed", ["db/changes", "./db/changes/", "db\\changes", "db/changes/*.sql", "*/changes"])
def test_the_listed_folders_take_the_place_of_the_default(listed):
    assert members("db/changes/tax/up.sql", listed=[listed]) == {"db/changes": {"tax"}}
    assert not members("docs/adr/0002-b.md", "docs/adr/0001-a.md", listed=[listed])


FILES = ["shop/models.py", "shop/migrations/0001_a.py", "blog/migrations/0001_a.py", "migrations/versions/ae10.py"]


@pytest.mark.parametrize(
    ("pattern", "folders"),
    [
        ("shop/migrations/0002_tax.py", {"shop/migrations"}),
        ("shop/migrations/*.py", {"shop/migrations"}),
        ("shop/migrations", {"shop/migrations"}),
        ("*/migrations/", {"shop/migrations", "blog/migrations"}),
        ("migrations/", {"migrations/versions"}),
        ("migrations/**", {"migrations/versions"}),
        ("migrations/versions/*_tax.py", {"migrations/versions"}),
        ("docs/adr/", {"docs/adr"}),
        ("shop/migrations/0001_a.py", set()),
        ("shop/", set()),
        ("**/*.py", set()),
    ],
)
def test_a_topic_adds_to_the_sequences_that_its_files_name(pattern, folders):
    assert Sequences(None, lambda: FILES).added_to_by([pattern]) == folders


def test_the_plan_puts_turns_after_dependencies_and_nothing_behind_a_blocked_topic():
    def log(name, file="shop/migrations/", **fields):
        return Log(topic=name, path=name, todos=[Todo(id="T1", text="", files=[file])], **fields)

    logs = [
        log("a", dependencies=[Dependency("d", 1)]),
        log("b", questions=[Question(id="Q1", text="?")]),
        log("c"),
        log("d"),
        log("e", "blog/migrations/"),
    ]

    plan = planning.make({each.topic: each for each in logs}, {}, sequences=Sequences(None, lambda: FILES))

    assert [(each.path, each.topics) for each in plan.sequences] == [("shop/migrations", ["b", "c", "d", "a"])]
    assert plan.waves == [["b", "c", "e"], ["d"], ["a"]]
    assert (plan.topics["d"].status, plan.topics["d"].waits_for) == ("ready", [])
