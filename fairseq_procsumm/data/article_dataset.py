"""A prepared split of articles, as fairseq reads it."""

from typing import Any

import numpy as np

from fairseq_procsumm.data.article_batches import ArticleBatcher
from fairseq_procsumm.data.article_rows import ArticleRow, Entities
from fairseq_procsumm.data.dictionary import TextDictionary
from fairseq_procsumm.data.guided_batches import GuidedBatcher
from fairseq_procsumm.data.prepared import NO_SUMMARY, Split
from fairseq_procsumm.data.split_dataset import SplitDataset, warn_of_cuts
from fairseq_procsumm.data.tensors import longs
from fairseq_procsumm.data.tokenizers import PAD, Tokenizer


def _measured(split: Split, tokenizer: Tokenizer) -> np.ndarray:
    """(2, rows): the lengths of texts and summaries, for a model with a tokenizer of its own."""
    articles = (ArticleRow.from_json(split[index]).article for index in range(len(split)))
    lengths = (
        (len(tokenizer.encode(a.text)), len(tokenizer.encode(a.summary or "")) or NO_SUMMARY)
        for a in articles
    )
    return np.fromiter(lengths, dtype=(np.int64, 2), count=len(split)).T


class ArticleDataset(SplitDataset):
    def __init__(
        self,
        split: Split,
        dictionary: TextDictionary,
        batcher: ArticleBatcher | GuidedBatcher,
        *,
        seed: int,
    ) -> None:
        lengths, limit = split.column("text"), batcher.max_source_tokens
        summaries = split.column("summary")
        if batcher.tokenizer.fingerprint != dictionary.tokenizer.fingerprint:
            lengths, summaries = _measured(split, batcher.tokenizer)
        super().__init__(split, dictionary, np.minimum(lengths, limit) + 1, seed)
        self._batcher = batcher
        cut = int((lengths > limit).sum())
        warn_of_cuts(cut, f"{split.name} texts", limit=limit, flag="--max-source-tokens")
        self.report_summaries(summaries, limit=batcher.max_summary_tokens)

    def num_tokens_vec(self, indices: np.ndarray) -> np.ndarray:
        return self.sizes[indices]

    def ordered_indices(self) -> np.ndarray:
        order = self.shuffled(len(self))
        return order[np.argsort(self.sizes[order], kind="stable")]

    def collater(self, indices: list[int]) -> dict[str, Any]:
        if not indices:
            return {}
        rows = [ArticleRow.from_json(self.split[index]) for index in indices]
        summaries = [row.article.summary for row in rows]
        entities = [self._training_entities(*pair) for pair in zip(indices, rows, strict=True)]
        teacher = self._batcher.teacher([summary or "" for summary in summaries], entities)
        halves = (teacher["left"], teacher["right"])
        return {
            "id": longs(indices),
            "nsentences": len(rows),
            "ntokens": sum(int(half["targets"].ne(PAD).sum()) for half in halves),
            "net_input": self._batcher.sources([row.article.text for row in rows]),
            "teacher": teacher,
            "target": self.references(summaries),
            "rows": rows,
        }

    def _training_entities(self, index: int, row: ArticleRow) -> Entities:
        entities = row.reference_entities()
        if not self.is_training:
            return entities
        return self._batcher.drawn_entities(row.article.summary or "", entities, self.draw(index))
