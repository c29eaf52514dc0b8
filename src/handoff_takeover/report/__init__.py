"""How things stand and what happened, as values for the views."""
