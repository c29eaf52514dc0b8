"""Runs `startup.py` under a name that is no file's. Otherwise `coverage` would count it as the project's code."""

import os

HERE = os.path.dirname(os.path.abspath(__file__))

with open(os.path.join(HERE, "startup.py"), "rb") as file:
    source = file.read()
exec(compile(source, "<handoff startup>", "exec"), {"HERE": HERE, "__name__": "handoff_startup"})
