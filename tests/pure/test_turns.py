"""Who may have a turn at the machine. To see that a turn has to wait, we ask for one that nobody wants any more."""

from contextlib import ExitStack

import pytest

from handoff_takeover.core.turns import Turns
from handoff_takeover.processes import Cancelled


def take(turns, *, alone=False):
    return turns.take(lambda: True, alone=alone)


def test_no_more_run_than_the_bound_and_a_free_number_is_used_again():
    turns = Turns(3)
    with ExitStack() as first:
        assert first.enter_context(take(turns)).number == 1
        with take(turns) as second, take(turns) as third:
            assert (second.number, third.number) == (2, 3)
            with pytest.raises(Cancelled), take(turns):
                pass
            first.close()
            with take(turns) as fourth:
                assert fourth.number == 1


@pytest.mark.parametrize("is_first", [True, False])
def test_none_runs_beside_one_that_is_alone(is_first):
    turns = Turns(3)

    with take(turns, alone=is_first), pytest.raises(Cancelled), take(turns, alone=not is_first):
        pass


def test_a_turn_knows_whether_it_had_company():
    turns = Turns(2)
    with take(turns) as first, take(turns) as second:
        pass
    with take(turns) as later:
        pass

    assert (first.had_company, second.had_company, later.had_company) == (True, True, False)
