"""What `handoff check` finds in a text alone."""

import pytest

from handoff_takeover.logs import lint


@pytest.mark.parametrize(("parts", "is_credential"), [
    (("ghp", "_", "a1B2" * 9), True),
    (("sk-", "ant-", "api03-", "a1B2" * 9), True),
    (("-----BEGIN RSA ", "PRIVATE ", "KEY-----"), True),
    (("postgres://app", ":", "h4nter22", "@db/shop"), True),
    (("DB_PASS", "WORD=", "c0rrect", "Horse", "Battery9"), True),
    (("密碼", "：", "c0rrect", "Horse", "Battery9"), True),
    (("postgres://app", ":", "${PASSWORD}", "@db/shop"), False),
    (('token = os.environ["GITHUB_TOKEN"]',), False),
    (("Keep the token: src/oauth2/refresh_token.py has it",), False),
    (("The task-scheduler-for-2026-reports is at ", "b7aa524f" * 5), False),
], ids=range(10))  # fmt: skip
def test_credentials_are_told_from_talk_about_them(parts, is_credential):
    assert [line for line, _ in lint.credentials("Notes\n" + "".join(parts))] == ([2] if is_credential else [])
