"""bndrift over HTTP, stored, against libraries in process: `python -m benchmarks.speed`."""
