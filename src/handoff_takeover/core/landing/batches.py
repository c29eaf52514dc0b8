"""Which lanes go into the gate together. Pure."""

from collections.abc import Sequence


def next_batch(approved: Sequence[int], failed: Sequence[Sequence[int]]) -> list[int]:
    """The lanes to gate next, from those that are still approved and the batches that have failed so far.

    All go together at first. After a failure the fault is among its lanes that have not landed, so half of those go.
    """
    if not failed:
        return list(approved)
    suspects = [lane for lane in failed[-1] if lane in approved]
    return suspects[: max(1, len(suspects) // 2)]
