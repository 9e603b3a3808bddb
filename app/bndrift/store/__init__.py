"""Tables and queries. Nothing here knows any statistics."""
