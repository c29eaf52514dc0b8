"""The questions that agents have sent to the person."""

from handoff_takeover.core.workspace import Workspace
from handoff_takeover.mail.store import lane_name
from handoff_takeover.phrases import phrase
from handoff_takeover.planning.questions import Ask
from handoff_takeover.wiring import open_post


def mailed_questions(ws: Workspace) -> list[Ask]:
    topics = {lane_name(topic): [topic] for topic in ws.state.latest}
    questions = []
    for message in open_post(ws).questions():
        text = phrase("{sender} asks: {text}", sender=message.sender, text=message.text)
        questions.append(Ask(id=message.id, text=text, topics=topics.get(message.sender, [])))
    return questions
