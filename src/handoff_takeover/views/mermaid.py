"""The plan as a Mermaid flowchart."""

from itertools import pairwise

from handoff_takeover.planning.plan import Plan
from handoff_takeover.text import one_line

_CLASSES = ["  classDef blocked,held,needs_reading stroke:#b45309", "  classDef invalid stroke:#b91c1c"]


def render(plan: Plan) -> str:
    ids = {name: f"t{number}" for number, name in enumerate(plan.topics)}
    nodes = [f'  {ids[name]}["{_label(name)}"]:::{topic.status}' for name, topic in plan.topics.items()]
    return "\n".join(["flowchart LR", *nodes, *_dependencies(plan, ids), *_overlaps(plan, ids), *_CLASSES])


def _dependencies(plan: Plan, ids: dict[str, str]) -> list[str]:
    arrows = []
    for name, topic in plan.topics.items():
        arrows += [f"  {ids[need]} --> {ids[name]}" for need in topic.log.depends_on if need in ids]
    return arrows


def _overlaps(plan: Plan, ids: dict[str, str]) -> list[str]:
    links = []
    for overlap in plan.overlaps:
        shown = [ids[name] for name in overlap.topics if name in ids]
        links += [f'  {one} -. "{_label(overlap.path)}" .- {other}' for one, other in pairwise(shown)]
    return links


def _label(words: str) -> str:
    """Marks become character references, so that none can end the label."""
    return "".join(each if each.isalnum() or each in " -./" else f"#{ord(each)};" for each in one_line(words, 80))
