"""Projects with the real Alembic and Django. No test of theirs looks at the chain, and it ends with one head."""

import pytest

TOPICS = ("tax", "fee", "tip")
# All builders of a first round have made their migrations before any of them hands in.
BUILDER = f"""
def builder():
    for mine in Path(FOLDER).glob(f"*_{{topic}}.py"):
        mine.unlink()
    migrate()
    signal(topic)
    for other in {TOPICS} if not IS_PLANNED else ():
        wait_for(other)
"""
ALEMBIC = """
def migrate():
    sh(f"python -m alembic revision -m {topic}")
"""
DJANGO = """
def migrate():
    if attempt == 1:
        with open("shop/models.py", "a") as models:
            models.write(f"\\n\\nclass {topic.title()}(models.Model):\\n    rate = models.IntegerField()\\n")
    sh(f"python manage.py makemigrations shop -n {topic}")
"""


def take_over(project, folder, migrate, is_planned):
    project.write(".gitignore", "__pycache__/\n*.sqlite3\n")
    project.configure(f"FOLDER, IS_PLANNED = {folder!r}, {is_planned}\n{migrate}{BUILDER}", run={"attempts": 1})
    for topic in TOPICS:
        files = f"{folder}/*.py" if is_planned else "shop/"
        project.log(topic, f"### Todos\n- [ ] T1 Add a table\n  - files: `{files}`\n")
    project.commit()

    project.run()

    assert project.done() == sorted(TOPICS)
    assert (len(project.calls("builder")), len(project.calls("reviewer"))) == (3 if is_planned else 5, 3)


@pytest.mark.parametrize("is_planned", [True, False])
def test_alembic_has_one_head(project, is_planned):
    project.sh("python -m alembic init schema && python -m alembic revision -m first")

    take_over(project, "schema/versions", ALEMBIC, is_planned)

    assert len(project.command("python", "-m", "alembic", "heads", code=0).out.splitlines()) == 1
    assert len(project.command("python", "-m", "alembic", "history", code=0).out.splitlines()) == 4


@pytest.mark.parametrize("is_planned", [True, False])
def test_django_has_one_leaf(project, is_planned):
    project.sh("python -m django startproject config . && python manage.py startapp shop")
    project.write("config/settings.py", project.read("config/settings.py") + "INSTALLED_APPS += ['shop']\n")
    project.write("shop/models.py", "from django.db import models\n\n\nclass Cart(models.Model):\n    pass\n")
    project.sh("python manage.py makemigrations shop")

    take_over(project, "shop/migrations", DJANGO, is_planned)

    project.sh("python manage.py makemigrations --check && python manage.py migrate")
    assert sorted(path.name[:4] for path in project.root.glob("shop/migrations/0*")) == ["0001", "0002", "0003", "0004"]
