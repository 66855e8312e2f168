"""The ways of computing ROUGE that published work uses."""

from dataclasses import dataclass

ROUGE_NAMES = ("rouge1", "rouge2", "rougeL")


@dataclass(frozen=True, kw_only=True)
class RougeOptions:
    recall: bool = False  # else F1
    byte_limit: int | None = None
    drop_stopwords: bool = False
    pool_references: bool = False  # as ROUGE-1.5.5; else the best reference, as rouge-score

    @property
    def signature(self) -> dict[str, str]:
        return {
            "measure": "recall" if self.recall else "f1",
            "bytes": str(self.byte_limit or "all"),
            "stem": "porter",
            "stopwords": "dropped" if self.drop_stopwords else "kept",
            "combine": "pooled" if self.pool_references else "best",
        }


DEFAULT_PRESET = "default"
PRESETS = {
    DEFAULT_PRESET: RougeOptions(),
    "duc2004": RougeOptions(recall=True, byte_limit=75, pool_references=True),
    "lr-paper-gigaword": RougeOptions(drop_stopwords=True, pool_references=True),
    "lr-paper-duc2004": RougeOptions(
        recall=True, byte_limit=75, drop_stopwords=True, pool_references=True
    ),
}
