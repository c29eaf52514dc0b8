"""The whole job, end to end."""


def test_a_dependent_starts_from_what_its_dependency_landed(project):
    project.configure("""
        def builder():
            write(f"{topic}.txt", str(Path("db.txt").exists()))
            return {"learned": f"a lesson from {topic}"}
    """)
    project.log("db")
    project.log("api", depends_on=["db"])
    project.commit()

    assert project.run()["finished"]

    assert project.landed() == ["db", "api"]
    assert project.read("api.txt") == "True"
    assert "a lesson from db" in project.calls("builder", "api")[0]["brief"]
    assert project.done() == ["api", "db"]
    assert project.git("status", "--porcelain") == ""
    assert project.git("branch", "--format=%(refname:short)") == "main"
    assert not project.root.with_name("shop.worktrees").exists()
