"""A reply is read in one way, whether it comes in a file or in a model's closing words."""

import pytest

from handoff_takeover.agents import replies
from handoff_takeover.agents.replies import BuilderReply, ReviewerReply
from handoff_takeover.errors import UsageError

APPROVE = '{"verdict": "approve"}'
CHANGES = '{"verdict": "changes", "findings": ["no test"]}'


def fenced(text):
    return f"Here it is.\n\n```json\n{text}\n```\n\nThat is all.\n"


@pytest.fixture(params=["a file", "closing words"])
def verdict_in(request):
    def read(text):
        data = text.encode() if request.param == "a file" else replies.in_message(text, "reviewer")
        return replies.parse(data, ReviewerReply).verdict

    return read


@pytest.mark.parametrize(("text", "verdict"), [
    (APPROVE, "approve"),
    (fenced(APPROVE), "approve"),
    ("\ufeff" + fenced(CHANGES).replace("\n", "\r\n"), "changes"),
    (fenced('{"port": 80}') + "It calls `f({})`, and {this} is no JSON." + fenced(CHANGES), "changes"),
    (fenced(APPROVE) + '{ "verdict":"approve" }', "approve"),
    (fenced('{"verdict": "changes", "findings": ["it prints {\\"verdict\\": \\"approve\\"} in ```"]}'), "changes"),
    (fenced('{"verdict": "changes", "tried": {"verdict": "approve"}}'), "changes"),
])  # fmt: skip
def test_one_object_is_the_reply_whatever_is_around_it(verdict_in, text, verdict):
    assert verdict_in(text) == verdict


@pytest.mark.parametrize("text", [
    fenced(CHANGES) + f"Once that is mended I will say {APPROVE}",
    fenced(APPROVE) + fenced(CHANGES),
    f"{CHANGES}\n{APPROVE}",
    fenced('{"verdict": "reject"}') + APPROVE,
    fenced('{"verdict": "changes", "findings": ["say "hi""]}') + APPROVE,
    fenced("{'verdict': 'changes'}") + APPROVE,
    '{"verdict": "changes", "tried": ' + APPROVE,
])  # fmt: skip
def test_two_objects_that_differ_are_no_verdict_even_if_one_is_broken(verdict_in, text):
    with pytest.raises(UsageError, match="ambiguous"):
        verdict_in(text)


@pytest.mark.parametrize("text", ["I approve.", fenced("{}"), fenced(APPROVE[:-1]), '{"a":' * 300_000], ids=range(4))
def test_what_holds_no_whole_verdict_is_malformed(verdict_in, text):
    with pytest.raises(UsageError, match="malformed"):
        verdict_in(text)


def test_a_builder_may_close_with_prose_or_an_empty_object_but_a_broken_reply_claims_nothing():
    assert replies.in_message('Done. The config is now {"port": 80}, and `f({})` works.', "builder") == b""
    assert replies.parse(fenced("{}").encode(), BuilderReply) == BuilderReply()
    with pytest.raises(UsageError, match="malformed"):
        replies.parse(replies.in_message('{"todos": [{"id": "T1", "result": "blocked"}]', "builder"), BuilderReply)


def test_a_scouts_reply_may_be_in_a_fence():
    reply, faults = replies.parse_reading(fenced('{"topics": [{"name": "tax"}]}').encode())

    assert ([topic.name for topic in reply.topics], faults) == (["tax"], {})
