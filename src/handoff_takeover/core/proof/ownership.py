"""Which of a lane's changed files are one todo's own, going by the `files` of each todo. Pure."""

from handoff_takeover.core.journal.records import AssignedTodo
from handoff_takeover.planning import globs


def own_code(todo: AssignedTodo, todos: list[AssignedTodo], code: list[str], tests: list[str]) -> list[str]:
    """`todos` are all that the lane has built. A file that several of them name is each one's own."""
    if len(todos) == 1:
        return code
    if named := _covered(todo, code):
        return named
    unnamed = [path for path in code if not any(globs.any_covers(other.files, path) for other in todos)]
    if not todo.files:  # nothing tells its change from the others'
        return unnamed or code
    # With none of its files changed, not even a test, nothing shows that it was built at all.
    return unnamed if _covered(todo, tests) else []


def _covered(todo: AssignedTodo, paths: list[str]) -> list[str]:
    return [path for path in paths if globs.any_covers(todo.files, path)]
