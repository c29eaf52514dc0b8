"""What we write into a log suits the real Prettier and mdformat, so that it lands with its topic."""

import sys

import pytest

from real_tools.conftest import install

AGENT = """
    def builder():
        write("a.txt")
        return {
            "todos": [{"id": "T1", "note": "Skips *.pyc and __init__.py  files, a * b"}],
            "learned": "Two things:\\n* one\\n* two",
            "risk": "snake_case and `_private` are fine, <T> & [x] may not be",
            "noticed": ["_helper has a *bad* name"],
        }
"""
BODY = """\
### Context

We want this.

### Decisions

#### Approved

- D1 Keep it short, because people read it.

### Todos

- [ ] T1 Write the file
  - files: `a.txt`
  - accept: it is there
- [ ] T2 Write another
  - files: `b.txt`
  - accept: it is there

### Open questions

- Q1 Which colour?
  - decider: user
"""


@pytest.fixture(params=["prettier", "mdformat"])
def formatter(request, tmp_path_factory, worker_id):
    if request.param == "mdformat":
        return f"{sys.executable} -m mdformat --check docs"
    return f"{install('prettier', ['prettier@3'], tmp_path_factory, worker_id)}/.bin/prettier --check docs"


@pytest.mark.parametrize("language", ["en", "zh-TW"])
def test_a_log_with_each_kind_of_entry_stays_formatted(project, formatter, language):
    project.write("docs/README.md", "# Docs\n")
    project.configure(AGENT, checks={"test": formatter}, extra=f'language = "{language}"')
    project.commit()
    project.handoff("new", "a", "--from", "-", stdin=BODY)
    project.takeover("answer", "a#Q1", "*Red*, not _blue_")
    project.takeover("tell", "a", "Keep the old name")
    project.takeover("drop", "a#T2", "--why", "Not now")

    found = project.run()
    project.takeover("undo", "a")

    project.command("sh", "-c", formatter, code=0)
    assert (found["needs"], found["problems"], project.git("status", "--porcelain")) == ([], [], "")
    assert [item["text"] for item in found["noticed"]] == ["_helper has a *bad* name"]
