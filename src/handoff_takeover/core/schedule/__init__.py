"""What is due, given the plan, the journal and the facts of the moment. Pure.

`due.py` puts the other modules' rules together.
"""
