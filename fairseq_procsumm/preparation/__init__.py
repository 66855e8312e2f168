"""Turns records into a prepared folder: check, annotate, count tokens, write."""
