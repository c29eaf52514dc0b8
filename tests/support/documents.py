"""Reading what `--json` prints."""


def lane_states(document):
    return {lane["topic"]: lane["state"] for lane in document["lanes"]}


def topic_statuses(document):
    return {topic["name"]: topic["status"] for topic in document["topics"]}


def warnings(document):
    return [problem["message"] for problem in document["problems"]]


def needs(document):
    return " ".join(need["message"] for need in document["needs"])


def job_topics(document):
    return [job["topic"] for job in document["jobs"]]


def told(status):
    """All that the status tells the user."""
    notes = [f"{note['message']} {note['hint']}" for note in status["problems"] + status["needs"]]
    return " ".join(notes + [lane["reason"] or "" for lane in status["lanes"]])


def proof(status):
    """The grades of the first lane, and what became of its old tests."""
    return {key: status["lanes"][0]["proof"][key] for key in ("todos", "old_tests")}


def jobs(document):
    return [(job["role"], job["topic"]) for job in document["jobs"]]
