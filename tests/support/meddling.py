"""Ways to get between the steps of a takeover."""

from pathlib import Path

KILLER = Path(__file__).with_name("killer.py")


def hook(project, name, script):
    project.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


def counting(project):
    """Shell words that set `$n` to how often they have run."""
    return f"echo >> {project.shared}/runs; n=$(wc -l < {project.shared}/runs)"


def with_an_outage(project, command, first, last):
    """The command fails from its `first` run to its `last`, counted from 1."""
    return f"{counting(project)}; test $n -lt {first} -o $n -gt {last} && {command}"
