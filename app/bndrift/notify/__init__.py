"""Messages about alerts, and their way to a receiver. It knows nothing of SQL."""
