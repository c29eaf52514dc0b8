"""Merging a file in which both sides add lines at the same place. Git calls that a conflict, and we keep both. Pure.

Each addition stays whole, and one follows the other. The place where they meet is a *joint*. There is no result if:

1. One side changes or deletes a line that the other side changes too, or adds right beside.
2. Both sides define the same name, in different ways.
3. In either order, one addition would end up inside the other, or cut off from the lines that it belongs to.
"""

import heapq
import re
from typing import NamedTuple

from handoff_takeover.git.blocks import Hunk, depth, hunks, lines_of, moved_down, outline

_LARGEST = 2_000_000  # characters of one version of a file
_MODIFIERS = r"(?:(?:export|default|async|pub(?:\(\w+\))?|public|private|static|final|abstract) +)*"
_DEFINITION = re.compile(
    rf"\s*{_MODIFIERS}(?:def|class|func|fn|function|struct|enum|interface|type|const|let|var|void) +(\w+)"
    r"""|\s*["']?(?!try\b|finally\b)(\w[\w./@-]*)["']? *(?::(?!:)|=(?![=>]))"""  # an assignment, or a key
)
_IMPORT = re.compile(r"""\s*((import|from|use|#include) [^({]*(\{.*\}.*)?|(\w+ )?"[\w./-]+")\s*""")
_DECORATOR = re.compile(r"\s*(@\w|#\[)")


class Joined(NamedTuple):
    text: str
    joints: list[int]  # for each, the number of the line at which the second addition begins


def keep_both(base: str, ours: str, theirs: str) -> Joined | None:
    """At a joint, ours come first unless only the other order is right."""
    if max(map(len, (base, ours, theirs))) > _LARGEST:
        return None
    old = lines_of(base)
    our_hunks = hunks(old, lines_of(ours))
    their_hunks = hunks(old, lines_of(theirs))
    shared = [hunk for hunk in their_hunks if hunk in our_hunks]
    their_hunks = [hunk for hunk in their_hunks if hunk not in shared]
    if _names_at_the_margin([hunk for hunk in our_hunks if hunk not in shared]) & _names_at_the_margin(their_hunks):
        return None
    merged: list[str] = []
    joints = []
    done = 0
    for group in _touching(our_hunks + their_hunks):
        merged += old[done : group[0].start]
        if len(group) == 1:
            merged += group[0].lines
        elif blocks := _join(group, old):
            joints.append(len(merged) + len(blocks[0]) + 1)
            merged += blocks[0] + blocks[1]
        else:
            return None
        done = group[-1].end
    return Joined("".join(merged + old[done:]), joints)


def without(text: str, before: str, after: str) -> str | None:
    """`text` with the change from `before` to `after` taken back, though blocks were added right beside it since."""
    if max(map(len, (text, before, after))) > _LARGEST:
        return None
    old = lines_of(after)
    since = hunks(old, lines_of(text))
    merged: list[str] = []
    done = 0
    for touching in _touching(since + [hunk for hunk in hunks(old, lines_of(before)) if hunk not in since]):
        group = touching if len(touching) == 1 else _around_a_deletion(touching, old)
        if not group:
            return None
        merged += old[done : group[0].start]
        merged += [line for hunk in group for line in hunk.lines]
        done = max(hunk.end for hunk in group)
    return "".join(merged + old[done:])


def _touching(both: list[Hunk]) -> list[list[Hunk]]:
    """In groups, from the top. Of two additions at one place, the one that came first in `both` stays first."""
    groups: list[list[Hunk]] = []
    reached = -1
    for hunk in sorted(both, key=lambda hunk: (hunk.start, hunk.end)):
        if hunk.start > reached:
            groups.append([])
        groups[-1].append(hunk)
        reached = max(reached, hunk.end)
    return groups


def _join(group: list[Hunk], old: list[str]) -> tuple[list[str], list[str]] | None:
    """The two blocks of a joint, in their order."""
    if len(group) != 2 or not all(hunk.only_adds for hunk in group):
        return None
    ours, theirs = (hunk.lines for hunk in group)
    if all(map(_IMPORT.fullmatch, ours + theirs)):
        return [], _merge_imports(ours, theirs)
    below = next((line for line in old[group[0].start :] if line.strip()), "")
    if _names(ours) & _names(theirs) or _encloses(ours, below) or _encloses(theirs, below):
        return None
    if _may_precede(ours, theirs):
        return ours, theirs
    if _may_precede(theirs, ours):
        return theirs, ours
    return None


def _merge_imports(ours: list[str], theirs: list[str]) -> list[str]:
    """Each line is a block of its own. Some languages refuse one that stands twice, and linters want them sorted."""
    new = [line for line in theirs if line not in ours]
    return list(heapq.merge(ours, new, key=lambda line: (line.lstrip().startswith("from "), line.casefold())))


def _encloses(block: list[str], line: str) -> bool:
    """Whether a line below the block would count as part of it, as the body of a new `if` does."""
    return any(depth(line) > depth(own) for own in outline(block))


def _may_precede(first: list[str], second: list[str]) -> bool:
    """A block that begins deeper than the other belongs to the old lines above, and a decorator to those below."""
    upper = outline(first)
    lower = outline(second)
    if not upper or not lower:
        return True
    is_cut_off = _DECORATOR.match(upper[-1]) and not all(map(_DECORATOR.match, lower))
    return not is_cut_off and not _encloses(first, lower[0])


def _names(block: list[str]) -> set[str]:
    """Those that it defines, other than inside its own definitions. A second definition would hide the first."""
    lines = outline(block)
    names = set()
    outermost = depth(lines[0]) if lines else 0
    for line in lines:
        outermost = min(outermost, depth(line))
        if depth(line) == outermost and (found := _DEFINITION.match(line)):
            names.add(found[1] or found[2])
    return names


def _names_at_the_margin(of_one_side: list[Hunk]) -> set[str]:
    """These clash wherever in the file they are."""
    added = [line for hunk in of_one_side if hunk.only_adds for line in outline(hunk.lines)]
    return _names([line for line in added if not depth(line)])


def _around_a_deletion(group: list[Hunk], old: list[str]) -> list[Hunk]:
    """The group, if it is one deletion with additions right above and below it. Otherwise nothing."""
    changes = [hunk for hunk in group if not hunk.only_adds]
    if len(changes) != 1 or changes[0].lines:
        return []
    gone = changes[0]
    above = [hunk for hunk in group if hunk.end == gone.start]
    below = [moved_down(old, hunk, gone.end) for hunk in group if hunk.start > gone.start]
    # An addition that begins deeper than the deleted block has extended that, and cannot stay without it.
    if all(hunk.start == gone.end and _may_precede(old[gone.start : gone.end], hunk.lines) for hunk in below):
        return [*above, gone, *below]
    return []
