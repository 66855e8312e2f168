"""Procedure summaries and entity-guided headlines. Importing this does not import torch."""
