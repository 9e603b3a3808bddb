"""From counts to verdicts. Nothing here knows of files, HTTP or SQL."""
