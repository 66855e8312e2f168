"""The tasks that fairseq registers. Importing this registers the whole plugin.

`--user-dir` imports `tasks/` and `models/`, but not `criterions/`.
"""

from fairseq_procsumm.criterions import ce_kl_bow, weighted_lr
from fairseq_procsumm.tasks import entity_guided_summ, procedural_summarization, state_tracking

__all__ = [
    "ce_kl_bow",
    "entity_guided_summ",
    "procedural_summarization",
    "state_tracking",
    "weighted_lr",
]
