"""Which of a lane's changed files are one todo's own."""

import pytest

from handoff_takeover.core.journal.records import AssignedTodo
from handoff_takeover.core.proof.ownership import own_code


@pytest.mark.parametrize(
    ("named", "code", "expected"),
    [
        (["elsewhere.py"], "a.py b.py", ["a.py b.py"]),
        (["a.py", "b.py"], "a.py b.py helper.py", ["a.py", "b.py"]),
        (["a.py", "*.py"], "a.py b.py", ["a.py", "a.py b.py"]),
        (["a.py", "never_made.py"], "a.py helper.py", ["a.py", ""]),
        (["a.py", "moved.py tests/"], "a.py helper.py", ["a.py", "helper.py"]),
        (["a.py", ""], "a.py helper.py", ["a.py", "helper.py"]),
        (["a.py", ""], "a.py", ["a.py", "a.py"]),
    ],
)
def test_own_code(named, code, expected):
    todos = [AssignedTodo(f"T{number}", "", "", files.split()) for number, files in enumerate(named)]

    assert [" ".join(own_code(todo, todos, code.split(), ["tests/test_a.py"])) for todo in todos] == expected
