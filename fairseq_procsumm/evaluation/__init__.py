"""Metrics and the files that they read."""
