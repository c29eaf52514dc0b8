"""Merging a file in which both sides add lines at the same place. Git calls that a conflict, and we keep both. Pure.

Each addition stays whole, and one follows the other. The place where they meet is a *joint*. There is no result if:

1. One side changes or deletes a line that the other side changes too, or adds right beside.
2. Both sides define the same name, in different ways.
3. In either order, one addition would end up inside the other, or cut off from the lines that it belongs to.
"""

import heapq
import re
from typing import NamedTuple

from handoff_takeover.git.blocks import Hunk, hunks, lines_of, moved_down
from handoff_takeover.git.structure import Structure

_LARGEST = 2_000_000  # characters of one version of a file
_IMPORT = re.compile(r"""\s*((import|from|use|#include) [^({]*(\{.*\}.*)?|(\w+ )?"[\w./-]+")\s*""")
_FROM = re.compile(r"\s*from (\S+) import (.*)")

_Blocks = tuple[list[str], list[str]]  # the two sides of a joint, in their order


class Joined(NamedTuple):
    text: str
    joints: list[int]  # for each, the number of the line at which the second addition begins


def keep_both(path: str, base: str, ours: str, theirs: str) -> Joined | None:
    """At a joint, ours come first unless only the other order is right."""
    if max(map(len, (base, ours, theirs))) > _LARGEST:
        return None
    structure = Structure(path)
    old = lines_of(base)
    our_hunks = hunks(old, lines_of(ours))
    their_hunks = _without_repeats(structure, hunks(old, lines_of(theirs)), our_hunks)
    if _global_names(structure, our_hunks) & _global_names(structure, their_hunks):
        return None
    merged: list[str] = []
    joints = []
    done = 0
    for group in _touching(our_hunks + their_hunks):
        merged += old[done : group[0].start]
        if len(group) == 1:
            merged += group[0].lines
        elif blocks := _join(structure, group, old):
            first, second = blocks
            gap = next((index for index, line in enumerate(second) if line.strip()), 0)
            joints.append(len(merged) + len(first) + gap + 1)
            merged += first + second
        else:
            return None
        done = group[-1].end
    return Joined("".join(merged + old[done:]), joints)


def without(path: str, text: str, before: str, after: str) -> str | None:
    """`text` with the change from `before` to `after` taken back, though blocks were added right beside it since."""
    if max(map(len, (text, before, after))) > _LARGEST:
        return None
    old = lines_of(after)
    since = hunks(old, lines_of(text))
    merged: list[str] = []
    done = 0
    for touching in _touching(since + [hunk for hunk in hunks(old, lines_of(before)) if hunk not in since]):
        group = touching if len(touching) == 1 else _around_a_deletion(Structure(path), touching, old)
        if not group:
            return None
        merged += old[done : group[0].start]
        merged += [line for hunk in group for line in hunk.lines]
        done = max(hunk.end for hunk in group)
    return "".join(merged + old[done:])


def _without_repeats(structure: Structure, theirs: list[Hunk], ours: list[Hunk]) -> list[Hunk]:
    """What both sides have done alike stands once: a whole hunk, or a definition that both add at one place."""
    our_additions = {hunk.start: hunk.lines for hunk in ours if hunk.only_adds}
    found = []
    for hunk in theirs:
        if hunk in ours:
            continue
        if not hunk.only_adds or hunk.start not in our_additions:
            found.append(hunk)
            continue
        defined = {
            "".join(part).strip() for part in structure.paragraphs(our_additions[hunk.start]) if structure.names(part)
        }
        new = [
            line for part in structure.paragraphs(hunk.lines) if "".join(part).strip() not in defined for line in part
        ]
        if new:
            found.append(hunk._replace(lines=new))
    return found


def _global_names(structure: Structure, of_one_side: list[Hunk]) -> set[str]:
    return {name for hunk in of_one_side if hunk.only_adds for name in structure.global_names(hunk.lines)}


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


def _join(structure: Structure, group: list[Hunk], old: list[str]) -> _Blocks | None:
    if len(group) != 2:
        return None
    ours, theirs = (hunk.lines for hunk in group)
    if all(_appends_to_a_list(hunk, old) for hunk in group) and group[0].start == group[1].start:
        return _join_last_items(structure, ours, theirs)
    if not all(hunk.only_adds for hunk in group):
        return None
    for longer, shorter in ((ours, theirs), (theirs, ours)):
        if _holds(structure, longer, shorter):
            return [], longer
    if all(map(_IMPORT.fullmatch, ours + theirs)):
        return _join_imports(ours, theirs)
    return _put_in_order(structure, ours, theirs, below=_first_filled(old[group[0].start :]))


def _put_in_order(structure: Structure, ours: list[str], theirs: list[str], below: str) -> _Blocks | None:
    """Rules 2 and 3. `below` is the first old line under the two blocks."""
    if structure.names(ours) & structure.names(theirs):
        return None
    if structure.encloses(ours, below) or structure.encloses(theirs, below):
        return None
    if structure.may_precede(ours, theirs):
        return ours, theirs
    if structure.may_precede(theirs, ours):
        return theirs, ours
    return None


def _holds(structure: Structure, longer: list[str], shorter: list[str]) -> bool:
    """Whether one side's whole addition is among the other's, and is no mere part of something else there."""
    first = _first_filled(shorter)
    for start in range(len(longer) - len(shorter) + 1):
        end = start + len(shorter)
        if longer[start:end] != shorter or structure.encloses(longer[:start], first):
            continue
        if not structure.encloses(shorter, _first_filled(longer[end:])):
            return True
    return False


def _first_filled(lines: list[str]) -> str:
    return next((line for line in lines if line.strip()), "")


def _appends_to_a_list(hunk: Hunk, old: list[str]) -> bool:
    """In JSON, adding a last item also puts a comma after the one that was last."""
    if hunk.end != hunk.start + 1 or len(hunk.lines) < 2:
        return False
    return hunk.lines[0] == _with_comma(old[hunk.start]) and not hunk.lines[-1].rstrip().endswith(",")


def _join_last_items(structure: Structure, ours: list[str], theirs: list[str]) -> _Blocks | None:
    """Both begin with the item that was last, which has its comma now."""
    if structure.names(ours[1:]) & structure.names(theirs[1:]):
        return None
    return [*ours[:-1], _with_comma(ours[-1])], theirs[1:]


def _with_comma(line: str) -> str:
    words = line.rstrip()
    return f"{words},{line[len(words) :]}"


def _join_imports(ours: list[str], theirs: list[str]) -> _Blocks | None:
    """Each line is a block of its own. Some languages refuse one that stands twice, and linters want them sorted."""
    modules = _modules_by_name(ours)
    if any(modules.get(name, module) != module for name, module in _modules_by_name(theirs).items()):
        return None
    new = [line for line in theirs if line not in ours]
    return [], list(heapq.merge(ours, new, key=lambda line: (line.lstrip().startswith("from "), line.casefold())))


def _modules_by_name(imports: list[str]) -> dict[str, str]:
    """Python says nothing when a second import takes the name of the first."""
    found = {}
    for statement in filter(None, map(_FROM.match, imports)):
        for name in re.findall(r"(\w+|\*) *(?:,|$)", statement[2].partition("#")[0].strip()):
            found[name] = statement[1]
    return found


def _around_a_deletion(structure: Structure, group: list[Hunk], old: list[str]) -> list[Hunk]:
    """The group, if it is one deletion with additions right above and below it. Otherwise nothing."""
    changes = [hunk for hunk in group if not hunk.only_adds]
    if len(changes) != 1 or changes[0].lines:
        return []
    gone = changes[0]
    above = [hunk for hunk in group if hunk.end == gone.start]
    below = [moved_down(old, hunk, gone.end) for hunk in group if hunk.start > gone.start]
    # An addition that begins deeper than the deleted block has extended that, and cannot stay without it.
    if all(hunk.start == gone.end and structure.may_precede(old[gone.start : gone.end], hunk.lines) for hunk in below):
        return [*above, gone, *below]
    return []
