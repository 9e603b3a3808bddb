"""Read-only views of a monitor's history, in sizes that can be drawn."""
