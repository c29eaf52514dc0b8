"""The parts of `soak.py`: a repository, its scripted agent, its user, and the judge."""
