"""Work for agents and people: briefs, calls, and what is done with a reply."""
