"""What the commands print over one takeover, word for word. `UPDATE_SNAPSHOTS=1` rewrites `snapshots/`.

Lanes that land together are closed together or one by one, as chance has it. So here each command lands one at most.
"""

import json
import os
import re
import shlex
import sys
from pathlib import Path

from support.project import AGENT

UPDATE = os.environ.get("UPDATE_SNAPSHOTS") == "1"  # read now: a test's environment is built from nothing
SNAPSHOTS = Path(__file__).parents[1] / "snapshots"

TEST = """\
if test -e broken; then echo 'FAILED: something is broken'; exit 1; fi
if test -e db.txt && test -e cache.txt; then echo 'FAILED: the cache has the old ids'; exit 1; fi
"""
LOGS = {
    "db": """\
        ---
        title: Give rows a tenant
        ---
        ### Context
        Two shops share one database.
        ### Decisions
        #### Approved
        - D1 Ids must not be guessable: `db.id = uuid`
        #### Pending
        - D2 Index the column at once. Suggestion (📌): the slow-query log shows the scan.
        ### Todos
        - [ ] T1 Add the column
          - files: `db.txt`, `menu.txt`
          - avoid: `legacy/`
          - accept: every row has a tenant
          - check: `test -f db.txt`
        """,
    "付款": """\
        ### 決策
        #### 已核定
        - D1 編號要能用電話唸出來：`db.id = serial`
        ### 待辦
        - [ ] T1 加上退款
          - 檔案：`付款.txt`
        - [ ] T2 支援分期付款
        """,
    "export": "# Export\nSomeone should add a CSV export to the menu.\n",
    "cache": "### Todos\n- [ ] T1 Cache the rows\n  - files: `cache.txt`\n",
}
READING = {
    "topics": [
        {"name": "export", "todos": [{"text": "Add a CSV export", "files": ["menu.txt"], "quote": "add a CSV export"}]}
    ]
}
AGENTS = """
    def builder():
        write(f"{topic}.txt")
        return {"todos": [{"id": "T1", "note": "Written"}], "risk": "Rounding"}

    def reviewer():
        return {"verdict": "approve", "findings": ["The name could be shorter"]}
"""

VARYING = [
    (r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?", "<date>"),
    (r'("(?:at|start|end|seconds|quiet_seconds)": )[\d.]+', r"\1<time>"),
    (r"\b\d+m\d\ds ago: ", ""),
    (r"\b(\d+m)?\d+(\.\d+)? ?s\b", "<time>"),
    (r"(?<=\d)  +<time>  ", "  <time>  "),  # this column is as wide as the longest time
    (r"(?<=  try) +time", "  time"),
    (r"(?<=\d/\d) {13,}(?=\S)", " " * 15),
    (r"(?<=/output/)[0-9a-f]{16}", "<random>"),
    (r"(?<!index )(?<!index .{7}\.\.)\b[0-9a-f]{7}\b", "<commit7>"),
    (r"\b[0-9a-f]{12}\b", "<commit12>"),
    (r"\b[0-9a-f]{40}\b", "<commit>"),
    (r"(?<=a port, use )\d+", "<port>"),
    (r"(?<= git )\d+\.\d+.*", "<version>"),
]
PROGRESS = re.compile(r"\d\d:\d\d:\d\d (.*)")


class Transcript:
    def __init__(self, project):
        self.project = project
        self.files = {}
        self.lines = []

    def chapter(self, name):
        self.lines = self.files[name] = []

    def note(self, text):
        self.lines += [f"# {text}", ""]

    def __call__(self, command, stdin=None, columns=1000):
        """Wide by default, since the length of a path would decide where a line wraps."""
        stdin = "" if stdin is None else json.dumps(stdin, ensure_ascii=False)
        result = self.project.command(*shlex.split(command), stdin=stdin, env={"COLUMNS": str(columns)})
        out = laid_out(result.json) if "--json" in command else in_order(result.out)
        self.lines += [f"$ {command}" + (stdin and f" <<< {stdin}"), *out]
        self.lines += [*(f"stderr: {line}" for line in in_order(result.err)), f"[exit {result.code}]", ""]
        return result

    def keep(self, name, path):
        self.files[name] = path.read_text(encoding="utf-8").splitlines()

    def keep_brief(self, name, job, file="brief.md"):
        self.keep(name, self.project.root.with_name("shop.worktrees") / "takeover--jobs" / job / file)

    def texts(self):
        places = {str(AGENT): "<agent>", sys.executable: "<python>", str(self.project.root.parent.resolve()): "<tmp>"}
        for name, lines in self.files.items():
            text = "\n".join(lines).rstrip() + "\n"
            for path, word in places.items():
                text = text.replace(path, word)
            for pattern, word in VARYING:
                text = re.sub(pattern, word, text)
            yield SNAPSHOTS / f"{name}.txt", text


def in_order(output):
    """Lanes work in parallel, so progress is grouped by lane. The lines of one lane keep their order."""

    def lane(line):
        topic = line.partition(": ")[0]
        return topic if topic in (*LOGS, "billing") else ""

    lines = output.splitlines()
    progress = iter(sorted((found[1] for found in map(PROGRESS.fullmatch, lines) if found), key=lane))
    return [f"<clock> {next(progress)}" if PROGRESS.fullmatch(line) else line for line in lines]


def laid_out(value, lead=""):
    """JSON, less the commas between lines. A value takes one line unless it holds an object."""
    whole = json.dumps(value, ensure_ascii=False)
    inner = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    firsts = [each[0] if isinstance(each, list) and each else each for each in inner]
    if not any(isinstance(each, dict) for each in firsts):
        return [lead + whole]
    leads = [f'"{key}": ' for key in value] if isinstance(value, dict) else [""] * len(value)
    items = [f"  {line}" for each, key in zip(inner, leads, strict=True) for line in laid_out(each, key)]
    return [lead + whole[0], *items, whole[-1]]


def write(project, topic, name, text="done\n"):
    path = project.root.with_name("shop.worktrees") / topic / name
    path.write_text(text)
    return path


def before_the_work(project, say):
    project.configure(AGENTS, checks={"test": "sh test.sh"}, run={"scout": "scripted", "attempts": 2})
    project.write("test.sh", TEST)
    project.write("menu.txt", "home\n")
    project.write("broken", "")
    for topic, body in LOGS.items():
        project.log(topic, body)
    project.log("billing", depends_on=["db"])
    project.commit()
    say("handoff list")
    say("handoff check")
    say("takeover plan", columns=60)
    say.note("No consent yet, and then a red target.")
    say("takeover next")
    say("takeover next --yes")
    project.git("rm", "-q", "broken")
    project.commit()
    say.note("The target is mended.")
    say("takeover next")
    say.keep_brief("brief-scout", "S1")
    say("takeover read --apply -", {"topics": [{"name": "export", "todos": [{"text": "Add", "quote": "never said"}]}]})
    say("takeover read --apply -", READING)
    [contradiction] = say("takeover plan --json").json["questions"]
    say(f"takeover answer {contradiction['id']} 'Nobody reads ids aloud' --keep db")


def building(project, say):
    say("takeover next")
    say("handoff send db --from '<discuss>shop' --learned 'org_id is now tenant_id'")
    say("takeover review db --approve")
    say("takeover submit bd --json")
    say("takeover drop db#T1")
    say.note("db and export change the same line, cache breaks the test, and 付款 cannot go on.")
    write(project, "db", "db.txt")
    write(project, "db", "menu.txt", "home\ntenants\n")
    write(project, "export", "menu.txt", "start\nexport\n")
    write(project, "cache", "cache.txt")
    broken = write(project, "cache", "broken")
    say("takeover submit cache")
    blocked = [{"id": todo, "result": "blocked", "note": "退款要含運費嗎？"} for todo in ("T1", "T2")]
    say("takeover submit 付款 --reply - --json", {"todos": blocked})
    say("takeover next")
    broken.unlink()
    say("takeover submit --job J2.1")
    for topic in "cache", "db":
        say(f"takeover submit {topic}")
    say("takeover next")
    say("takeover review db --changes 'Old rows have no tenant'")
    say("takeover next --json")
    say.keep_brief("brief-builder", "J1.3")
    say.keep_brief("brief-follow-up", "J1.3", "follow-up.md")
    write(project, "db", "db.txt", "done, for old rows too\n")
    write(project, "db", "notes.txt")
    say("takeover submit db --reply -", {"todos": [{"id": "T1", "note": "Backfilled"}], "learned": "Ids are text now"})
    say("takeover next db")
    say.keep_brief("brief-reviewer", "J1.4")
    say("takeover submit export")
    say("takeover next db export")
    say("takeover review export --approve")


def landing(project, say):
    say("takeover review db --approve")
    say.note("The user has a db.txt of their own.")
    mine = project.write("db.txt", "mine\n")
    say("takeover next db")
    mine.unlink()
    write(project, "db", "scratch.txt")
    say.note("It is gone, and a file that is not committed has turned up in the lane.")
    say("takeover next db")
    say.keep("log-finished", project.root / "docs/handoffs/done/db/log.md")
    say("handoff inbox export")
    say("takeover review cache --approve --json")
    say("takeover next export cache")
    say("takeover submit cache")
    say("takeover next cache")
    say("takeover retry cache")
    say("takeover abandon cache")
    say("takeover answer 付款#Q1 要含運費")
    say("takeover answer 付款#Q2 要含運費 --json")
    say("takeover drop 付款#T2 --why 下一版再做")
    say("takeover run billing --jobs 1 --yes")
    say("takeover undo db")
    say("takeover undo billing")


def looking_back(project, say):
    say("takeover status")
    say("takeover report")
    say("takeover report --json")
    say("takeover doctor")
    say("handoff list --all --json")


def test_the_commands_print_what_they_printed_before(confined, project):
    say = Transcript(project)
    for number, chapter in enumerate((before_the_work, building, landing, looking_back), 1):
        say.chapter(f"{number}-{chapter.__name__.replace('_', '-')}")
        chapter(project, say)

    texts = dict(say.texts())
    if UPDATE:
        SNAPSHOTS.mkdir(exist_ok=True)
        for path, text in texts.items():
            path.write_text(text, encoding="utf-8")
    assert sorted(SNAPSHOTS.glob("*.txt")) == sorted(texts)
    for path, text in texts.items():
        assert text == path.read_text(encoding="utf-8"), f"{path.name}: if this is meant, run with UPDATE_SNAPSHOTS=1"
