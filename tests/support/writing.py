"""What a person gives to `handoff new` and `handoff check`."""

BODY = """\
### Decisions
- D1 Use CSV, because finance reads it
### Todos
- [ ] T1 Add the export
  - files: `export.py`
  - accept: the file opens
### Open questions
- Q1 With headers?
  - decider: user
  - blocks: T1
"""
KEY = "AKIA" + "Q7" * 8
