"""Landing by pull request, through the user's own `gh`. The core reaches all of it through `delivery.py`."""
