"""The demo's agent: an ordinary protocol agent that replays prepared edits. It is also the smallest example of one."""

import json
import os
import sys
import time
import tomllib
from pathlib import Path
from typing import Any

from handoff_takeover.resources import TEMPLATES
from handoff_takeover.waits import waits


def script() -> dict[str, Any]:
    return tomllib.loads((TEMPLATES / "demo.toml").read_text(encoding="utf-8"))


def build(topic: dict[str, Any], attempt: int) -> dict[str, Any]:
    edits = topic["rounds"][min(attempt, len(topic["rounds"])) - 1]
    for path, text in edits.get("write", {}).items():
        Path(path).write_text(text, encoding="utf-8")
    for path, old, new in edits.get("replace", []):
        Path(path).write_text(Path(path).read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    return {name: edits[name] for name in ("learned", "risk", "untouched") if name in edits}


def review(topic: dict[str, Any], brief: str) -> dict[str, Any]:
    faults = topic.get("faults", [])
    findings = [finding for path, sign, finding in faults if sign in Path(path).read_text(encoding="utf-8")]
    if '"old_tests"' in brief and "if_old_tests_fail" in topic:  # the reply has that key only when they fail
        findings.append(topic["if_old_tests_fail"])
    verdict = {"verdict": "changes" if findings else "approve", "findings": findings}
    return verdict | {key: topic.get(key) for key in ("old_tests", "noticed", "tried")}


def main() -> None:
    topic = script()["topics"].get(os.environ["HANDOFF_TOPIC"], {})
    brief = sys.stdin.buffer.read().decode()
    time.sleep(waits().demo)
    if os.environ["HANDOFF_ROLE"] == "builder":
        reply = build(topic, int(os.environ["HANDOFF_ATTEMPT"]))
    elif topic:
        reply = review(topic, brief)
    else:
        reply = {}  # the scout has nothing to add
    Path(os.environ["HANDOFF_REPLY"]).write_text(json.dumps(reply))


if __name__ == "__main__":
    main()
