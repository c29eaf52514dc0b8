"""The takeover: a journal, a pure scheduler that says what is due, and the steps that do it.

Start with `runner.py`. The core imports none of its leaves, and reaches them through the protocols in `leaves.py`.
"""
