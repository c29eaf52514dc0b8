"""From logs to one plan: order, overlaps and questions. Pure."""
