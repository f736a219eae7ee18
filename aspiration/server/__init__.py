"""The HTTP API and the practice page."""
