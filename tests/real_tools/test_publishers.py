"""After `init`, the real tools publish what they did before, less the logs."""

import json
import shutil
import sys
import tarfile

import pytest

from support.publishing import CASES, NOTHING, write_case


def npm(project):
    [package] = json.loads(project.command("npm", "pack", "--dry-run", "--json", code=0).out)
    return {file["path"] for file in package["files"]}


def hatch(project):
    project.command(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", project.shared, code=0)
    with tarfile.open(project.shared / "shop-1.0.tar.gz") as sdist:
        return set(sdist.getnames())


def mkdocs(project):
    site = project.shared / "site"
    project.command(sys.executable, "-m", "mkdocs", "build", "--site-dir", site, code=0)
    return {str(path.relative_to(site)) for path in site.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("name", "published"), [
    ("npm", npm),
    ("npm files elsewhere", npm),
    ("npm files overrule the root", npm),
    ("hatch", hatch),
    ("hatch general exclude", hatch),
    ("hatch include elsewhere", hatch),
    ("mkdocs", mkdocs),
    ("mkdocs heir", mkdocs),
])  # fmt: skip
def test_the_logs_are_left_out_and_nothing_else_changes(project, name, published):
    write_case(project, name)
    project.log("tax")
    project.log("done/rounding")
    before = published(project)
    logs = {path for path in before if "handoffs/" in path}
    assert len(logs) == (0 if CASES[name][1] == NOTHING else 2)

    project.handoff("init")

    # These are not private, and not what is tested here.
    (project.root / "handoff.toml").unlink()
    shutil.rmtree(project.root / ".claude")
    shutil.rmtree(project.root / ".agents")
    assert published(project) == before - logs
