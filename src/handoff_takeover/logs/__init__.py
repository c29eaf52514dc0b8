"""Reading handoff logs, and appending to them. `docs/log-format.md` describes the format.

A log is read in these steps, which `reader` drives:

    source      bytes to text, and the frontmatter
    markdown    text to blocks
    outline     blocks to entries and their sections
    listing     a section to its items, each with its fields (`items`)
    todos, decisions, questions, facts      what each entry adds to the `model.Log`, or changes in it

`freeform/` holds the guesses for logs that do not follow the format. Other packages start at `folder`.
"""
