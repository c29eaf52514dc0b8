"""Single steps that the tests of checks, proof and jobs share."""

SHORT = 0.5  # seconds: a timeout to wait for, where all that has to pass is a shell's own work


def messages(notices):
    return " ".join(notice["message"] for notice in notices)
