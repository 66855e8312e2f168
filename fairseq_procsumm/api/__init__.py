"""The summarizers for Python: the same tasks, models and generators as `fairseq-generate`."""

from fairseq_procsumm.api.headlines import HeadlineWriter
from fairseq_procsumm.api.procedures import ProcedureSummarizer

__all__ = ["HeadlineWriter", "ProcedureSummarizer"]
