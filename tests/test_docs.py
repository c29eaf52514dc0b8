"""The manual says what the product does."""

import re
from pathlib import Path

import pytest
from babel.messages.pofile import read_po

from handoff_takeover import config
from handoff_takeover.onboarding import demo

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("README*.md"), ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]
VARYING = {r"\d\d:\d\d:\d\d": "TIME", r"\b[0-9a-f]{7}\b": "COMMIT", r"\S+(?=/shop\.worktrees)": "~"}


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)


def steady(text):
    for varying, name in VARYING.items():
        text = re.sub(varying, name, text)
    return " ".join(text.split())


def test_the_tutorial_prints_what_it_shows_and_ends_in_a_landing(confined, project, tmp_path):
    script, shown = "", {}
    for kind, text in blocks("docs/tutorial.md"):
        if kind == "sh":
            script += f"echo NEXT BLOCK\n{text}"
        else:
            shown[script.count("NEXT BLOCK")] = text
    (home := tmp_path / "tutorial").mkdir()

    printed = project.command("sh", "-c", f"exec 2>&1\n{script}", cwd=home, code=0).out.split("NEXT BLOCK")

    for number, text in shown.items():
        pattern = ".*".join(re.escape(steady(part)) for part in re.split(r"(?m)^\.\.\.$", text))
        assert re.fullmatch(pattern, steady(printed[number])), printed[number]
    assert not re.search("Error|not found", "".join(printed))
    assert "Handoff: thousands" in project.git("log", cwd=home / "shop")


@pytest.mark.parametrize("page", ["README.md", "README.zh-TW.md"])
def test_the_readme_shows_the_plan_of_the_demo(project, tmp_path, page):
    root = demo.create(tmp_path / "demo").root
    if "zh-TW" in page:
        (root / "handoff.toml").write_text('language = "zh-TW"\n' + (root / "handoff.toml").read_text())

    [shown] = [text for kind, text in blocks(page) if kind == "console"]

    assert shown == "$ takeover plan\n" + project.takeover("plan", cwd=root).out


def test_the_guide_removes_all_that_init_made_but_claude_codes_settings(project):
    project.handoff("init")
    [(_, script)] = blocks("docs/removing.md")

    project.command("sh", "-ec", script, code=0)

    assert project.git("status", "--porcelain", "--untracked-files=all") == "?? .claude/settings.json"
    assert not (project.root / ".git/handoff").exists()
    assert not project.root.with_name("shop.worktrees").exists()


def test_each_heading_of_troubleshooting_is_a_message_of_ours():
    with next(ROOT.glob("src/**/messages.po")).open("rb") as file:
        ours = {re.sub(r"\{.*?\}", "…", message.id) for message in read_po(file) if isinstance(message.id, str)}

    assert set(re.findall(r"(?m)^### (.*)", (ROOT / "docs/troubleshooting.md").read_text())) - ours == set()


def test_each_example_of_settings_is_accepted(tmp_path):
    examples = [text for page in PAGES for kind, text in blocks(page) if kind == "toml"]
    for text in examples:
        (tmp_path / "handoff.toml").write_text(text)
        assert config.load(tmp_path) != config.Config(), text
    assert len(examples) > 10


def test_each_link_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (path or page.name)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
