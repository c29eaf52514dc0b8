"""Finding a reply among a model's other words, in a code fence or not."""

import json
import re
from collections.abc import Collection
from typing import Any, NamedTuple

_OBJECT_START = re.compile(r'\{\s*["}]')
_EMPTY_IN_A_FENCE = re.compile(r"(```|~~~)\w*\s*\{\s*\}\s*\1")
_MOST_OBJECTS = 1000  # each that is broken costs a pass over the text


class _Found(NamedTuple):
    text: str
    value: dict[str, Any]


def objects_with(keys: Collection[str], prose: str) -> list[str]:
    """The different outermost objects that have one of `keys`, as they are written.

    One that is broken counts too. Otherwise an example that is quoted beside it would be taken for the reply.
    """
    whole, rest = _split(prose)
    wanted: list[_Found] = []
    for found in whole:
        is_new = all(found.value != earlier.value for earlier in wanted)
        if is_new and not found.value.keys().isdisjoint(keys):
            wanted.append(found)
    texts = [found.text for found in wanted]
    if broken := re.search(rf"""[{{,]\s*["']({"|".join(keys)})["']\s*:""", rest):
        texts.append(rest[max(rest.rfind("{", 0, broken.end()), 0) :])
    if not texts and (prose.strip("` \n") == "{}" or _EMPTY_IN_A_FENCE.search(prose)):
        return ["{}"]
    return texts


def _split(prose: str) -> tuple[list[_Found], str]:
    """The outermost objects that are valid JSON, and all the text between them."""
    whole = []
    between = []
    end = 0
    position = 0
    for _ in range(_MOST_OBJECTS):
        opening = _OBJECT_START.search(prose, position)
        if not opening:
            break
        start = opening.start()
        try:
            value, position = json.JSONDecoder().raw_decode(prose, start)
        except (ValueError, RecursionError):
            position = start + 1
            continue
        whole.append(_Found(prose[start:position], value))
        between.append(prose[end:start])
        end = position
    return whole, "".join([*between, prose[end:]])
