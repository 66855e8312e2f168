"""Helpers for the tests: real commands, tiny models and small corpora."""
