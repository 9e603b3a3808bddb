"""The use cases. Each that writes is one transaction."""
