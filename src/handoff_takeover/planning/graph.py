"""The order that dependencies put topics in. A graph maps each topic to those it depends on."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

Graph = Mapping[str, Sequence[str]]


def cycles(graph: Graph) -> list[list[str]]:
    """Cycles that share no topic, each spelled from a topic back to itself."""
    left = {topic: needs for topic, needs in graph.items() if needs}
    found: list[list[str]] = []
    while True:
        try:
            TopologicalSorter(left).prepare()
        except CycleError as error:
            found.append(error.args[1][::-1])
            for topic in found[-1]:
                left.pop(topic, None)
        else:
            return found


def waves(graph: Graph) -> list[list[str]]:
    """Topics by depth. One that depends on something outside the graph can never start, and is left out."""
    sorter = TopologicalSorter(graph)
    sorter.prepare()
    found = []
    while ready := sorted(topic for topic in sorter.get_ready() if topic in graph):
        found.append(ready)
        sorter.done(*ready)
    return found


def dependents(graph: Graph) -> dict[str, list[str]]:
    """The graph reversed: for each topic, those that depend on it."""
    found = defaultdict(list)
    for topic, needs in graph.items():
        for need in needs:
            found[need].append(topic)
    return dict(found)


def downstream(after: Graph, topics: Iterable[str]) -> set[str]:
    """All that waits for `topics`, directly or not. `after` is the reversed graph, from `dependents`."""
    found: set[str] = set()
    todo = list(topics)
    while todo:
        new = [topic for topic in after.get(todo.pop(), ()) if topic not in found]
        found.update(new)
        todo += new
    return found


def chain_lengths(after: Graph, ordered: list[list[str]]) -> dict[str, int]:
    """How many topics the longest chain has that begins with each topic."""
    lengths: dict[str, int] = {}
    for wave in reversed(ordered):
        for topic in wave:
            lengths[topic] = 1 + max((lengths.get(other, 0) for other in after.get(topic, ())), default=0)
    return lengths


def longest_chain(after: Graph, lengths: Mapping[str, int]) -> list[str]:
    chain: list[str] = []
    choices = sorted(lengths)
    while choices:
        chain.append(max(choices, key=lengths.__getitem__))
        choices = sorted(topic for topic in after.get(chain[-1], ()) if topic in lengths)
    return chain
