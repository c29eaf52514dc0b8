"""Which projects would publish the logs, on disk and in a tree, and that an exclusion stops it."""

import pytest

from handoff_takeover.git.runner import Git
from handoff_takeover.publishers import exposure
from support.publishing import BY_HAND, CASES, NOTHING, NPMIGNORE, hatch, mkdocs, npm, write_case

HANDOFFS = "docs/handoffs"


def exclude(project, handoffs=HANDOFFS):
    return [notice.path for _, notice in exposure.exclude(Git(project.root), handoffs)]


def on_disk(project):
    return exposure.on_disk(Git(project.root), HANDOFFS)


def in_tree(project, tree="HEAD"):
    return exposure.in_tree(Git(project.root), tree, HANDOFFS)


def write(project, files):
    for path, text in files.items():
        project.write(path, text)


@pytest.mark.parametrize("name", CASES)
def test_an_exclusion_is_written_only_where_it_is_needed_and_works(project, name):
    expected = CASES[name][1]
    write_case(project, name)
    project.commit()

    found = in_tree(project)
    assert found == on_disk(project)
    assert bool(found) == (expected != NOTHING)

    assert exclude(project) == ([] if expected in (NOTHING, BY_HAND) else [expected])
    assert bool(on_disk(project)) == (expected == BY_HAND)


def test_a_tree_is_judged_by_its_own_files(project):
    write(project, npm())
    before = project.commit()
    exclude(project)
    project.commit()

    [notice] = in_tree(project, f"{before}^{{tree}}")

    assert (str(notice.message), notice.path) == ("npm would publish docs/handoffs/", NPMIGNORE)
    assert "handoff init" in str(notice.hint)
    assert in_tree(project) == []


def test_settings_behind_a_link_are_read_in_a_tree_too(project):
    project.write("settings/site.yml", "exclude_docs: handoffs/\n")
    (project.root / "mkdocs.yml").symlink_to("settings/site.yml")
    project.commit()
    assert in_tree(project) == []


def test_an_open_log_that_is_taken_back_by_name_counts(project):
    write(project, mkdocs("exclude_docs: |\n  handoffs/\n  !handoffs/tax/log.md\n"))
    project.log("tax")
    assert on_disk(project)


def test_a_project_without_a_publisher_costs_one_git_process(project, monkeypatch):
    calls = []
    attempt = Git.attempt
    monkeypatch.setattr(Git, "attempt", lambda *args, **options: calls.append(args) or attempt(*args, **options))
    assert in_tree(project) == []
    assert len(calls) == 1


@pytest.mark.parametrize(("handoffs", "edited"), [
    ("plans", ["plans/.npmignore", "pyproject.toml"]),
    ("docs/.plans", ["docs/.plans/.npmignore", "pyproject.toml"]),
    ("docs/our 計畫", ["docs/our 計畫/.npmignore", "pyproject.toml", "mkdocs.yml"]),
])  # fmt: skip
def test_the_folder_may_be_anywhere(project, handoffs, edited):
    write(project, npm() | hatch() | mkdocs())
    assert exclude(project, handoffs) == edited


@pytest.mark.parametrize(("name", "hint"), [
    ("hatch closed table", '[tool.hatch.build.targets.sdist] exclude = ["/docs/handoffs/**"]'),
    ("vitepress", 'srcExclude: ["handoffs/**"]'),
    ("docusaurus", '"**/__tests__/**", "handoffs/**"]'),
    ("hatch forced", "set another `dir`"),
    ("poetry docs", "set another `dir`"),
])  # fmt: skip
def test_what_cannot_be_written_is_left_to_the_person(project, name, hint):
    write_case(project, name)
    [notice] = on_disk(project)
    assert hint in str(notice.hint)


@pytest.mark.parametrize("text", ["", "[1]", "{", "a: [", "\0\udcff", "tool = 1\npackage = 2\nbuild-system = 3"])
def test_broken_settings_raise_nothing(project, text):
    names = "package.json pyproject.toml Cargo.toml mkdocs.yml _config.yml docs/conf.py docusaurus.config.js"
    for name in names.split():
        project.write(name, text.encode(errors="surrogateescape"))
    project.commit()
    assert in_tree(project) == on_disk(project)
