"""Corpus BLEU through sacreBLEU, as a measure that can be resampled."""

from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics import BLEU

from fairseq_procsumm.evaluation.measure import Measure
from fairseq_procsumm.evaluation.words import spaced

_ORDER = 4
# With the effective order, a corpus of very short summaries does not score 0 for lack of 4-grams.
BLEU_SIGNATURE = "case.mixed+eff.yes+tok.13a+smooth.exp"


def corpus_bleu(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Measure:
    """references: those of each hypothesis."""
    metric = BLEU(effective_order=True)
    rows = []
    for hypothesis, own in zip(hypotheses, references, strict=True):
        filled = [spaced(text) for text in own if text.strip()] or [""]
        score = metric.sentence_score(spaced(hypothesis), filled)
        rows.append([score.sys_len, score.ref_len, *score.counts, *score.totals])
    return Measure(np.array(rows, dtype=np.int64), _total)


def _total(sums: np.ndarray) -> float:
    length, reference_length, *ngrams = sums.tolist()
    matched, written = ngrams[:_ORDER], ngrams[_ORDER:]
    return BLEU.compute_bleu(
        matched, written, length, reference_length, smooth_method="exp", effective_order=True
    ).score
