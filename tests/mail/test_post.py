"""Names, addresses and the order of messages, with no repository."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from handoff_takeover.config import Messages
from handoff_takeover.errors import UsageError
from handoff_takeover.mail import post as posting
from handoff_takeover.mail.post import Post

# Each of eight processes sends to two mailboxes and reads both. They are forks, since starting Python is slow.
TRAFFIC = """
import json, multiprocessing, sys
from pathlib import Path
from handoff_takeover.config import Messages
from handoff_takeover.mail import post

post.BURST = 10**6
forks = multiprocessing.get_context("fork")
all_ready = forks.Barrier(8)

def talk(me):
    office, heard = post.Post(Path(sys.argv[1]), Messages()), []
    all_ready.wait()
    for number in range(int(sys.argv[2])):
        (receipt,) = office.send(me, f"box{number % 2}", str(number))
        assert receipt.status == "accepted"
        box = f"box{number // 2 % 2}"
        heard += [(box, int(each.id[1:]), each.sender, int(each.text)) for each in office.read(box)]
    for box in ("box0", "box1"):
        heard += [(box, int(each.id[1:]), each.sender, int(each.text)) for each in office.read(box)]
    return heard

with forks.Pool(8) as pool:
    print(json.dumps(pool.map(talk, [f"p{number}" for number in range(8)], chunksize=1)))
"""


@pytest.fixture
def post(tmp_path):
    return Post(tmp_path / "shop/.git", Messages())


def join(post, *names):
    for name in names:
        post.join(name, Path("shop"))


def texts(post, name):
    return [message.text for message in post.read(name)]


@pytest.mark.parametrize("name", ["", "person", "takeover", "all", "two\nlines", "x" * 300])
def test_a_name_that_would_mislead_cannot_join(tmp_path, post, name):
    with pytest.raises(UsageError):
        post.join(name, tmp_path)


def test_a_name_that_looks_like_a_path_stays_in_the_store(tmp_path, post):
    join(post, "../../../../escape")
    post.send("ana", "../../../../escape", "hello")

    assert texts(post, "../../../../escape") == ["hello"]
    assert list(tmp_path.rglob("escape*")) == []


def test_an_address_is_a_name_a_role_or_everyone_but_the_sender(post):
    join(post, "<builder>a", "<builder>b", "<tester>c")

    def reached(to):
        return [receipt.to for receipt in post.send("<builder>a", to, "hello")]

    assert reached("<tester>c") == reached("tester") == ["<tester>c"]
    assert reached("builder") == ["<builder>b"]
    assert reached("all") == ["<builder>b", "<tester>c"]


def test_a_sender_that_floods_is_slowed_and_nobody_else_is(post, monkeypatch):
    join(post, "bo")
    waits = []
    monkeypatch.setattr(posting.time, "time", lambda: 1000.0)
    monkeypatch.setattr(posting.time, "sleep", waits.append)

    for sender in ["flood"] * 30 + ["calm"]:
        post.send(sender, "bo", "hello")

    assert not any(waits[:10]) and 0 < waits[28] < waits[29]
    assert waits[30] == 0
    assert len(post.read("bo")) == 31


def test_eight_processes_lose_double_and_reorder_no_message(tmp_path, post):
    join(post, "box0", "box1")
    each = 30

    readers = json.loads(subprocess.check_output([sys.executable, "-c", TRAFFIC, tmp_path / "shop/.git", str(each)]))

    everything = sorted((row for heard in readers for row in heard), key=lambda row: row[1])
    assert [number for _, number, _, _ in everything] == list(range(1, 8 * each + 1))
    for sender in (f"p{number}" for number in range(8)):
        sent = [(f"box{number % 2}", number) for number in range(each)]
        assert [(box, text) for box, _, who, text in everything if who == sender] == sent
    for heard in readers:
        for box in ("box0", "box1"):
            numbers = [number for where, number, _, _ in heard if where == box]
            assert numbers == sorted(numbers)
