"""Agent programs: a brief in, a reply out."""
