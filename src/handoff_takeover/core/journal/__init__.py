"""What has happened: the events, how they are stored, and what they add up to."""
