"""What is due, given the plan, the journal and the clock. Pure: every rule about order and waiting is here.

`due.py` puts the other modules' rules together.
"""
