"""A protocol agent whose behaviour a test writes.

The test's source may define `builder`, `reviewer` and `scout`; what one returns is the reply. It sees all the names
of this module. By default a builder writes `<topic>.txt`, a reviewer approves, and a scout finds nothing.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

shared = Path(sys.argv[1])
role, topic = os.environ["HANDOFF_ROLE"], os.environ["HANDOFF_TOPIC"]
attempt, todos = int(os.environ["HANDOFF_ATTEMPT"]), os.environ["HANDOFF_TODOS"].split(",")
brief = sys.stdin.buffer.read().decode()
APPROVE = {"verdict": "approve"}


def write(path, text="done\n"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def sh(command):
    return subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout


def signal(name):
    (shared / name).touch()


def wait_for(name):
    deadline = time.monotonic() + 90
    while not (shared / name).exists():
        assert time.monotonic() < deadline, f"{name} was never signalled"
        time.sleep(0.02)


def first(name):
    """True the first time that any agent of this test asks."""
    try:
        (shared / name).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def builder():
    write(f"{topic}.txt")


def reviewer():
    return APPROVE


def scout():
    return {}


call = {"role": role, "topic": topic, "attempt": attempt, "todos": todos, "cwd": os.getcwd(), "pid": os.getpid()}
note = shared / f"call-{time.time_ns()}-{os.getpid()}"
note.write_text(json.dumps(call | {"brief": brief}))
note.rename(f"{note}.json")
exec((shared / "behaviour.py").read_bytes())
if (reply := globals()[role]()) is not None:
    Path(os.environ["HANDOFF_REPLY"]).write_text(reply if isinstance(reply, str) else json.dumps(reply))
