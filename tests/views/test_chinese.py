"""With `language = "zh-TW"`, a takeover of Chinese logs speaks Chinese, and its JSON keeps its words."""

import html
import re
import tomllib

import pytest
import typer.main
from rich.cells import cell_len

from handoff_takeover.cli.main import handoff_app, takeover_app
from handoff_takeover.logs import archive
from support.terminal import on_a_terminal

CHINESE = 'language = "zh-TW"'
LOGS = {
    "運費": """
        ### 決策
        #### 已核定
        - D1 金額**一律**用整數，因為浮點數會有誤差
        #### 待確認
        - D2 滿千免運，因為同業都這樣
        ### 待辦
        - [ ] T1 計算運費
          - 檔案：`運費.txt`
          - 驗收：滿千免運
          - 檢查：`test -f 運費.txt`
        """,
    "vip折扣": "### 待辦\n- [ ] T1 加上折扣\n  - 檔案：`vip折扣.txt`\n",
    "退款流程": "### 待辦\n- [ ] T1 加上退款\n- [ ] T2 分期\n### 未定案\n- Q1 退款要含運費嗎？\n",
    "上線": "### 待辦\n- [ ] T1 更換正式環境的金鑰\n  - 負責：使用者\n",
}
AGENTS = """
    def builder():
        if (topic, attempt) == ("vip折扣", 1):
            return
        write(f"{topic}.txt")
        write("壞了" if topic == "vip折扣" else f"{topic}計畫外.txt")
        said = "我**重寫**了計算方式，現在只讀取一次設定。原本的程式會無限重試，因此看不出失敗的原因。" * 4
        return {"todos": [{"id": id, "note": said} for id in todos], "risk": said, "noticed": [f"{topic}的選單有錯字"]}
    def reviewer():
        return {"verdict": "changes" if first("review") else "approve", "findings": ["名稱可以再短一點", "少了註解"]}
"""
# What the Chinese of programmers leaves in English, and the names in this repository.
KEPT = "agent commit worktree git takeover handoff main shop vip scripted test"


def english(text):
    """The English placeholders, the half-width marks, and the English words outside commands, paths and ids."""
    text = re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", text)
    placeholders = re.findall(r"<answer>|<reason>|\b(?:TOPIC|TEXT|NAME|FILE|ID)\b", text)
    prose = re.sub(r"<!--.*?-->|`[^`\n]*`|\.md:\d+: ", "x", text)  # editors look for `path:line: `
    marks = re.findall(r".{0,9}(?:[,;:] | \(|[一-鿿][,;:.()]|[，。；、] +\S).{0,9}", prose)
    text = re.sub(r"<!--.*?-->|`[^`\n]*`|\b(takeover|handoff) [a-z]+|--[a-z-]+", " ", text)
    text = re.sub(r"[!-~]*(/|\.\w)[!-~]*|\b[0-9a-f]{6,}\b|（[a-z]+）", " ", text)
    return placeholders + marks + sorted(set(re.findall("[a-z]{3,}", text.lower())) - set(KEPT.split()))


def hand_off(project):
    project.configure(AGENTS, checks={"test": "test ! -e 壞了"}, run={"attempts": 2}, extra=CHINESE)
    for topic, body in LOGS.items():
        project.log(topic, body)
    project.commit("交接")


def assert_that_columns_line_up_by_the_width_on_screen(project):
    lines = project.takeover("status", env={"COLUMNS": "80"}).out.splitlines()

    rows = [found for line in lines if (found := re.match(r"(\S \S+  +)(已完成|失敗|等你處理)( +)\S", line))]
    assert len(rows) == len(LOGS) and max(map(cell_len, lines)) <= 80
    assert len({cell_len(row[1]) for row in rows}) == len({cell_len(row[0]) for row in rows}) == 1


def sentences_in(document):
    """All of a JSON document's values that are words for the person."""
    if isinstance(document, list):
        return " ".join(map(sentences_in, document))
    if not isinstance(document, dict):
        return ""
    own = [document.get(key, "") for key in ("message", "hint", "reason", "activity", "summary")]
    inner = [value for key, value in document.items() if key != "timeline"]  # its activities are enumerated values
    return " ".join([*own, sentences_in(inner)])


def test_a_whole_takeover_prints_no_english(project):
    hand_off(project)
    found = {}

    def say(line, code=0):
        result = project.command(*line.split(), code=code, env={"COLUMNS": "500"})
        assert re.search("[一-鿿]", result.text)
        found[line] = english(result.out + result.err)
        return result

    say("takeover plan")
    say("handoff list")
    say("handoff check")
    say("takeover run", 3)
    say("takeover run --yes", 1)
    assert_that_columns_line_up_by_the_width_on_screen(project)
    for line in "status", "report", "show 運費", "show vip折扣":
        say(f"takeover {line}")
    say("handoff why 運費.txt:1")
    say("handoff why README.md")
    for line in "show 沒有", "undo vip折扣", "retry 運費", "answer 退款流程#Q9 要", "drop 退款流程#T2", "run 沒有":
        say(f"takeover {line}", 2)
    say("handoff why 沒有", 2)
    say("handoff new 甲 --from 沒有", 2)

    status = project.status()
    assert {lane["topic"]: lane["state"] for lane in status["lanes"]} == {"運費": "closed", "vip折扣": "failed"}
    assert (status["health"], status["grades"]) == ("green", {"reviewed": 0, "tested": 0, "proven": 1})
    assert status["questions"][0]["command"] == "takeover answer 退款流程#Q1 '<answer>'"
    assert all(key.isascii() for each in (status, *status["lanes"], *status["needs"]) for key in each)
    found["the JSON"] = english(sentences_in([status, project.takeover("report", "--json").json]))
    say(f"takeover report --html {project.shared}/page.html")
    page = re.sub(r"(?s)<(style|code|pre)\b.*?</\1>|<[^>]*>", "\n", (project.shared / "page.html").read_text())
    found["the page"] = english(html.unescape(page))

    say(f"handoff new 錯字 --noticed {status['noticed'][0]['id']}")
    say(f"takeover drop {status['noticed'][1]['id']}")
    say("takeover answer 退款流程#Q1 要")
    say("takeover drop 退款流程#T2 --why 下一版再做")
    assert "取消" in project.read("docs/handoffs/退款流程/log.md")
    say("takeover done 上線#T1")
    say("takeover abandon vip折扣")
    live_screen = on_a_terminal(project, "takeover", "run", "--yes", COLUMNS="200")
    assert "\x1b[" in live_screen and not re.search(r"\d\d:\d\d:\d\d ", live_screen), "no line for each event"
    assert "退款流程" in project.done()
    found["the live screen"] = english(live_screen)
    say("takeover undo 運費")
    for path in project.root.glob("docs/handoffs/**/log.md"):
        found[path.parent.name] = english(re.sub(r"(?s)\A---.*?---", "", path.read_text()))

    assert not (left := {where: words for where, words in found.items() if words}), str(left)


def test_a_wrong_command_line_is_explained_in_chinese(project):
    project.configure(extra=CHINESE)

    for line, named in {
        "沒有": "沒有",
        "stauts": "`status`",
        "show": "<主題>",
        "run --jobs 0": "不能小於 1",
        "run --watch=1": "--watch",
        "status --watch --json": "--watch",
        "report --nope": "--nope",
        "report --html": "--html",
        "run --jobs 很多": "--jobs",
        "status 多餘": "多餘",
    }.items():
        said = project.takeover(*line.split(), code=2).err
        assert named in said and english(said) == [], said


@pytest.mark.parametrize(("program", "app"), [("handoff", handoff_app), ("takeover", takeover_app)])
def test_every_page_of_help_is_chinese_and_fits_the_terminal(project, program, app):
    project.configure(extra=CHINESE)
    names = list(typer.main.get_command(app()).commands)
    typed = "json yaml hook shell stdin toml path ctrl subagent login billing pytest org tenant tax text mermaid"
    typed += " scout builder reviewer tester accept hold refuse"

    for name in [[], *([name] for name in names)]:
        page = project.command(program, *name, "--help", code=0, env={"COLUMNS": "80"}).out
        prose = re.sub(r", -\w\b|\.\.\.", "", page)  # as in "--help, -h" and "[<主題>]..."
        assert page.startswith(f"用法：{program}") and max(map(cell_len, page.splitlines())) <= 80
        assert set(english(prose)) <= {*typed.split(), *names}, page


def test_help_needs_neither_a_sound_config_nor_a_repository(project, tmp_path):
    inside = project.write("deep/down/file", "").parent
    project.write("handoff.toml", f"{CHINESE}\n[run\n")
    assert "用法：" in project.takeover("run", "-h", cwd=inside).out
    assert "不是有效的 TOML" in project.takeover("plan", code=2).err

    project.write("handoff.toml", f"[checks]\ntest = '''\n{CHINESE}\n'''\n")
    assert "Usage: " in project.takeover("-h").out
    (tmp_path / "handoff.toml").write_text(CHINESE)
    assert "Usage: " in project.takeover("-h", cwd=tmp_path).out


def test_init_comments_the_config_in_chinese_and_sets_the_same(project):
    config = project.root / "handoff.toml"
    written = {}
    for language in "en", "zh-TW":
        config.unlink(missing_ok=True)
        project.handoff("init", "--language", language)
        written[language] = config.read_text()

    comments = [line.rpartition("  # ")[2] for line in written["zh-TW"].splitlines() if "  # " in line]
    assert len(comments) > 15 and all(re.search("[一-鿿]", comment) for comment in comments)
    assert tomllib.loads(written["zh-TW"]) == tomllib.loads(written["en"]) | {"language": "zh-TW"}


@pytest.mark.parametrize(("heading", "field"), [("放棄", "放棄"), ("取消", "取消此項")])
def test_a_dropped_todo_is_read_in_the_words_of_every_release(project, heading, field):
    project.configure(extra=CHINESE)
    project.log("退款", "### 待辦\n- [ ] T1 分期\n")
    project.takeover("drop", "退款#T1", "--why", "下一版再做")
    text = project.read("docs/handoffs/退款/log.md")
    text = text.replace("takeover：取消", f"takeover：{heading}").replace("- 取消此項：", f"- {field}：")
    assert f"takeover：{heading}" in text and f"- {field}：下一版再做" in text
    project.write("docs/handoffs/退款/log.md", text)

    (topic,) = project.plan()["topics"]
    assert (topic["trusted"], topic["todos"][0]["state"]) == (True, "dropped")
    assert not archive.may_have_open_todo(text)


def test_a_todo_that_describes_cancelling_is_not_dropped_by_that(project):
    project.log("對話框", "### 待辦\n- [ ] T1 加上按鈕\n  - 取消：關閉視窗\n")

    assert project.plan()["topics"][0]["todos"][0]["state"] == "open"


def test_the_demo_can_speak_chinese_and_its_project_goes_on_doing_so(project, tmp_path):
    printed = project.takeover("demo", str(tmp_path / "demo"), "--language", "zh-TW").out

    assert "7 個主題中已完成 7 個" in printed and ", then" not in printed
    assert "已完成" in project.takeover("status", cwd=tmp_path / "demo").out
