"""Ways to get between the steps of a takeover."""

from pathlib import Path

KILLER = Path(__file__).with_name("killer.py")


def hook(project, name, script):
    project.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
