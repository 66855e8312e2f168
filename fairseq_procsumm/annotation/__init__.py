"""Finds what records leave out."""
