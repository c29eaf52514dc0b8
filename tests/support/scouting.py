"""Logs that the parser cannot vouch for, and what a scout says of them."""

LOG = "docs/handoffs/export/log.md"

PROSE = "# Export\nSomeone should add a CSV export. Prove it with `test -f export.txt`.\nWe agreed on commas.\n"
TODO = {"text": "Add a CSV export", "files": ["export.txt"], "quote": "add a CSV export"}

DRAFT = """\
# Export
## Next steps
- [ ] Write the **CSV** export, with Dana's
  "order id" column in `export.txt`
- [ ] Get a laptop
## Open questions
- Why is the sky blue?
## Thanks
To Dana. Prove it with `test -f export.txt`.
"""
EXPORT = {"id": "T1", "quote": "Write the CSV export"}
LAPTOP = {"quote": "Get a laptop", "reason": "onboarding"}
SKY = {"quote": "Why is the sky blue?", "reason": "a joke"}
READING = {"name": "export", "todos": [EXPORT], "left_out": [LAPTOP, SKY]}


def export(*todos, **rest):
    return {"name": "export", "todos": todos, **rest}


def replying(*topics):
    return f"def scout():\n    return {{'topics': {list(topics)!r}}}\n"


def scouting(project, source=""):
    """With a scout and no other agent, so that a run ends with the builders' jobs posted."""
    project.configure(source, run={"scout": "scripted", "agent": None})
