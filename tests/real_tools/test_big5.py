"""A locale whose encoding is not UTF-8."""

import subprocess

import pytest

from real_tools.conftest import MACHINE
from support.project import start


@pytest.fixture
def in_big5(project, tmp_path):
    """Runs one of our commands in that locale, and returns what a Big5 terminal would show."""
    (tmp_path / "locales").mkdir()
    subprocess.run(["localedef", "-i", "zh_TW", "-f", "BIG5", tmp_path / "locales/zh_TW.BIG5"], env=MACHINE, check=True)

    def run(*argv):
        variables = [f"LOCPATH={tmp_path}/locales", "LANG=zh_TW.BIG5"]
        done = subprocess.run(["env", *variables, *argv], cwd=project.root, capture_output=True)
        return done.returncode, (done.stdout + done.stderr).decode("big5")

    return run


def test_chinese_names_and_answers_land_as_utf8_and_are_shown_in_big5(project, in_big5):
    start(project, agent='def builder():\n    open("檔案.txt".encode(), "w").close()\n    write("a.txt")')
    project.log("運費", "### Todos\n- [ ] T1 寫入\n  - files: `檔案.txt`\n### Open questions\n- Q1 顏色？\n")

    assert "運費" in in_big5("takeover", "plan")[1]
    assert in_big5("takeover", "answer", "運費#Q1".encode("big5"), "許功蓋".encode("big5"))[0] == 0
    code, said = in_big5("takeover", "run", "--yes", "運費".encode())

    assert code == 0 and "v 運費" in said, said
    assert project.git("show", "main:檔案.txt") == ""
    assert "許功蓋" in project.git("show", "main:docs/handoffs/done/運費/log.md")
