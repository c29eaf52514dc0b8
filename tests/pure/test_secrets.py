"""Which values count as secret."""

import pytest

from handoff_takeover.sandbox import secrets

VALUE = "made-up-Horse-41"


@pytest.mark.parametrize(
    "text",
    [
        "DB_PASS={value}\n",
        "\ufeffexport API_KEY = '{value}'\r\nOTHER=1\r\n",
        "STRIPE_SECRET={value}  # 正式環境\n",
        'PGPASSWORD="{value}"',
        '{{"db": {{"user": "me", "apiKey": "{value}"}}}}',
        "db:\n  password: {value}\n",
        "SECRET_KEY = '{value}'\nDEBUG = True\n",
        "DATABASE_URL=postgres://me:{value}@db/shop\n",
        "REDIS_URL=redis://:{value}@cache\n",
        "SENTRY_DSN=https://{value}@errors.invalid/1\n",
        "FEED=https://feed.invalid/a?page=1&access_token={value}&b=2\n",
        "CONNECTION=Server=db;Password={value};Port=1\n",
        "//registry.invalid/:_authToken={value}\n",
        "{value}\n",
    ],
)
def test_a_credential_is_found_however_its_file_is_written(tmp_path, text):
    file = tmp_path / "master.key"
    file.write_bytes(text.format(value=VALUE).encode())

    assert min(secrets.in_file(file), key=len) == VALUE


@pytest.mark.parametrize(
    "line",
    [
        "DB_PASS=postgres",
        "APP_NAME=a-rather-long-name",
        "NEXTAUTH_URL=http://localhost:3000/api/auth",
        "SSL_KEY=/etc/ssl/private/shop.pem",
        "TOKEN_FILE=secrets/token-of-the-shop",
        "GIT_AUTHOR_EMAIL=somebody@example.invalid",
        "KEYBOARD_LAYOUT=us-international",
        "DB_PASS=${PASSWORD_OF_THE_SHOP}",
        "password = os.environ.get(NAME)",
    ],
)
def test_an_ordinary_setting_is_none(tmp_path, line):
    (tmp_path / ".env").write_text(f"{line}\nA=1\n")

    assert secrets.in_file(tmp_path / ".env") == set()


def test_a_password_in_a_url_is_secret_in_both_spellings_and_a_key_line_by_line():
    line = "Ab1+" * 16
    env = {"PIP_INDEX_URL": "https://me:made%2Fup-Horse@index.invalid", "CERT": f"- PRIVATE KEY -\n{line}\n- END -"}

    assert secrets.in_variables(env | {"PWD": "a-folder-of-mine"}) == {"made%2Fup-Horse", "made/up-Horse", line}
