"""A Python library, with the real uv. Its dependencies are wheels in the repository."""

import textwrap
import tomllib
import zipfile

import pytest

from real_tools.helpers import calls, conflicts_for_git, init, two_each

MANIFEST = """\
[project]
name = "shop"
version = "1.0"
requires-python = ">=3.11"
dependencies = []

[dependency-groups]
dev = []

[tool.uv]
no-index = true
find-links = ["wheels"]
"""
BUILDER = """
def use(name):
    write(f"uses_{name}.py", f"from {name} import NAME\\n")
    case = f"class Test(unittest.TestCase):\\n    def test_it(self):\\n        assert uses_{name}.NAME == {name!r}\\n"
    write(f"tests/test_{name}.py", f"import unittest\\nimport uses_{name}\\n{case}")

def add_by_hand():
    write("pyproject.toml", Path("pyproject.toml").read_text().replace("dependencies = []", 'dependencies = ["pad"]'))
    use("pad")
"""


@pytest.fixture
def library(project):
    (project.root / "wheels").mkdir()
    for name in ("pad", "parse"):
        with zipfile.ZipFile(project.root / f"wheels/{name}-1.0-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"{name}.py", f"NAME = {name!r}\n")
            wheel.writestr(f"{name}-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
            wheel.writestr(f"{name}-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{name}-1.0.dist-info/RECORD", "")
    project.write("pyproject.toml", MANIFEST)
    project.write(".gitignore", ".venv/\n__pycache__/\n")
    project.write("shop.py", "")
    case = "class Test(unittest.TestCase):\n    def test_it(self):\n        import shop\n"
    project.write("tests/test_shop.py", f"import unittest\n{case}")
    project.command("uv", "sync", code=0)

    def prepare(agent, *topics):
        written = init(project, BUILDER + textwrap.dedent(agent))
        for topic in topics:
            project.log(topic, f"### Todos\n- [ ] T1 Use {topic}\n  - files: `uses_{topic}.py`\n")
        project.commit()
        return written

    return prepare


def locked(project):
    project.command("uv", "lock", "--locked", code=0)
    return [package["name"] for package in tomllib.loads(project.read("uv.lock"))["package"]]


def test_two_lanes_each_add_a_dependency_and_the_lock_file_is_made_again_with_no_agent(project, library):
    agent = """
        def builder():
            sh("uv add pad" if topic == "pad" else "uv add --dev parse")
            use(topic)
    """
    written = library(agent, "pad", "parse")
    assert written["merge"]["regenerate"] == {"uv.lock": "uv lock"}
    findings = project.takeover("doctor", "--json").json["findings"]
    assert [finding for finding in findings if finding["level"] != "ok"] == []

    said = project.takeover("run", "--yes").text

    assert calls(project) == ["scout", *two_each("pad", "parse")]
    assert conflicts_for_git(project) == {"uv.lock"}
    assert locked(project) == ["pad", "parse", "shop"]
    assert "your checkout needs `uv sync --locked`" in said


def test_a_stale_lock_file_does_not_land(project, library):
    library("builder = add_by_hand", "pad")

    project.run(code=1)

    assert project.landed() == []
    assert locked(project) == ["shop"]
    assert "--locked" in project.calls("builder")[1]["brief"]
    assert "needs to be updated" in project.calls("builder")[1]["brief"]


def test_a_hook_that_says_the_lock_file_is_out_of_date_reaches_the_builder(project, library):
    """It is no lock of git's, and the error comes after more output than a brief could hold."""
    agent = """
        def builder():
            add_by_hand() if attempt == 1 else sh("uv lock")
    """
    library(agent, "pad")
    hook = """\
        #!/bin/sh
        python -c 'print("another check passed\\n" * 2000)'
        uv lock --locked --quiet || { echo "error: uv.lock is out of date"; exit 1; }
    """
    project.write(".git/hooks/pre-commit", textwrap.dedent(hook)).chmod(0o755)

    said = project.takeover("run", "--yes").text

    assert calls(project) == ["pad builder", "pad builder", "pad reviewer"]
    assert "error: uv.lock is out of date" in project.calls("builder")[1]["brief"]
    assert "delete" not in said
    assert project.landed() == ["pad"]
    assert locked(project) == ["pad", "shop"]
