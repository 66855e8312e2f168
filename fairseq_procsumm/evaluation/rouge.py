"""ROUGE of one summary, through rouge-score, with the options of ROUGE-1.5.5."""

from collections.abc import Sequence
from functools import lru_cache

from nltk.stem.porter import PorterStemmer
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.scoring import Score, fmeasure

from fairseq_procsumm.evaluation.presets import ROUGE_NAMES, RougeOptions
from fairseq_procsumm.evaluation.words import normalized, sentences, smart_stopwords, words

SUMMARY_LEVEL = "rougeLsum"

_porter = lru_cache(maxsize=1 << 16)(PorterStemmer().stem)


def stem(word: str) -> str:
    return _porter(word) if len(word) > 3 else word


class Rouge:
    def __init__(self, options: RougeOptions | None = None, *, summary_level: bool = False) -> None:
        self._options = options or RougeOptions()
        self._stopwords = smart_stopwords() if self._options.drop_stopwords else frozenset()
        self.names = (*ROUGE_NAMES, SUMMARY_LEVEL) if summary_level else ROUGE_NAMES
        self._scorer = RougeScorer(list(self.names), tokenizer=self)

    def __call__(self, hypothesis: str, references: Sequence[str]) -> dict[str, float]:
        """Each score as a fraction. Empty references are passed over; with none left, all are 0."""
        hypothesis = self._prepared(hypothesis)
        references = [self._prepared(text) for text in references if text.strip()]
        if not references:
            return dict.fromkeys(self.names, 0.0)
        scores = [self._scorer.score(reference, hypothesis) for reference in references]
        by_name = {name: [each[name] for each in scores] for name in self.names}
        if not self._options.pool_references:
            return {name: self._best(own) for name, own in by_name.items()}
        lengths = [len(self.tokenize(reference)) for reference in references]
        return {name: self._pooled(own, lengths, name) for name, own in by_name.items()}

    def tokenize(self, text: str) -> list[str]:
        return [stem(word) for word in words(text) if word not in self._stopwords]

    def _prepared(self, text: str) -> str:
        cut = normalized(text).strip().encode()[: self._options.byte_limit]
        return "\n".join(sentences(cut.decode(errors="ignore")))

    def _best(self, scores: list[Score]) -> float:
        return max(each.recall if self._options.recall else each.fmeasure for each in scores)

    def _pooled(self, scores: list[Score], lengths: list[int], name: str) -> float:
        # All references' matches over all their n-grams, so that a long reference counts more.
        ngrams = [max(length - (name == "rouge2"), 0) for length in lengths]
        matches = sum(each.recall * count for each, count in zip(scores, ngrams, strict=True))
        recall = matches / max(sum(ngrams), 1)
        precision = sum(each.precision for each in scores) / len(scores)
        return recall if self._options.recall else fmeasure(precision, recall)
