"""Measures every system of a corpus, and signs the result with the options that shaped it."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from tqdm import tqdm

from fairseq_procsumm.annotation.named_entities import EntityFinder
from fairseq_procsumm.evaluation import content
from fairseq_procsumm.evaluation.bleu import BLEU_SIGNATURE, corpus_bleu
from fairseq_procsumm.evaluation.content import Mentions
from fairseq_procsumm.evaluation.corpus import Corpus, System
from fairseq_procsumm.evaluation.measure import RESAMPLES, SEED, Measure
from fairseq_procsumm.evaluation.presets import DEFAULT_PRESET, PRESETS
from fairseq_procsumm.evaluation.rouge import Rouge
from fairseq_procsumm.evaluation.words import sentences, words
from fairseq_procsumm.records import Entity

_TAGGING_CHUNK = 256


@dataclass(frozen=True, kw_only=True)
class ScoreOptions:
    preset: str = DEFAULT_PRESET
    ner_model: str | None = None  # None: no metric that needs a tagger
    train_data: Path | None = None  # a prepared folder; its entities are the seen ones
    bert_reo: str | None = None


@dataclass(frozen=True)
class SystemScores:
    system: System
    measures: dict[str, Measure]
    entities: Mentions | None  # those found in each output


@dataclass(frozen=True)
class Evaluation:
    corpus: Corpus
    scores: list[SystemScores]
    signature: str
    reference_entities: Mentions | None  # those found in each first reference
    seen_entities: frozenset[str] | None


def evaluate(corpus: Corpus, options: ScoreOptions) -> Evaluation:
    firsts = [own[0] for own in corpus.references]
    summary_level = any(map(_has_sentences, [firsts, *(each.outputs for each in corpus.systems)]))
    rouge = Rouge(PRESETS[options.preset], summary_level=summary_level)
    seen = content.training_entities(options.train_data) if options.train_data else None
    finder = EntityFinder(options.ner_model) if options.ner_model else None
    wanted = _tagged(firsts, finder)
    bert_reo = None
    if options.bert_reo:
        from fairseq_procsumm.evaluation.bert_reo import BertReo  # imports torch

        bert_reo = BertReo(options.bert_reo)

    scores = []
    for system in corpus.systems:
        found = _tagged(system.outputs, finder)
        measures = _overlap(system, corpus, rouge) | _against_sources(system, corpus, found)
        if found is not None and wanted is not None:
            measures["entity_proportion"] = content.entity_proportion(found, wanted)
            if seen is not None:
                novel = content.novel_only(found, seen), content.novel_only(wanted, seen)
                measures["novel_entity_proportion"] = content.entity_proportion(*novel)
        if bert_reo:
            measures |= bert_reo(system.outputs, corpus.references)
        scores.append(SystemScores(system, measures, found))
    return Evaluation(corpus, scores, _signature(corpus, options), wanted, seen)


def _has_sentences(summaries: Sequence[str]) -> bool:
    """Whether one in 20 has several: headlines have a few stray full stops."""
    return 20 * sum(len(sentences(text)) > 1 for text in summaries) >= len(summaries)


def _overlap(system: System, corpus: Corpus, rouge: Rouge) -> dict[str, Measure]:
    rows = list(map(rouge, system.outputs, corpus.references))
    return {
        **{name: Measure.mean((row[name] for row in rows), scale=100.0) for name in rouge.names},
        "bleu": corpus_bleu(system.outputs, corpus.references),
        "words": Measure.mean(len(words(output)) for output in system.outputs),
    }


def _against_sources(system: System, corpus: Corpus, found: Mentions | None) -> dict[str, Measure]:
    if corpus.sources is None:
        return {}
    measures = {}
    if corpus.rows is not None:
        guides = [content.guiding_entities(row, oracle=system.oracle) for row in corpus.rows]
        measures["guide_inclusion"] = content.guide_inclusion(system.outputs, guides)
    measures["unsupported_numbers"] = content.unsupported_numbers(system.outputs, corpus.sources)
    if found is not None:
        measures["unsupported_entities"] = content.unsupported_entities(found, corpus.sources)
    return measures


def _tagged(texts: Sequence[str], finder: EntityFinder | None) -> list[list[Entity]] | None:
    if finder is None:
        return None
    starts = tqdm(range(0, len(texts), _TAGGING_CHUNK), desc="finding entities", disable=None)
    return [
        own for start in starts for own in finder.mentions(texts[start : start + _TAGGING_CHUNK])
    ]


def _signature(corpus: Corpus, options: ScoreOptions) -> str:
    counts = set(map(len, corpus.references))
    parts = {
        "preset": options.preset,
        "nrefs": str(counts.pop()) if len(counts) == 1 else "var",
        **PRESETS[options.preset].signature,
        "tok": "unicode",
        "unk": "word",
        "bleu": BLEU_SIGNATURE,
        "ner": options.ner_model,
        "train": options.train_data and str(options.train_data),
        "bert-reo": options.bert_reo,
        "oracle": "yes" if any(system.oracle for system in corpus.systems) else None,
        "bootstrap": f"{RESAMPLES}+seed.{SEED}",
        **{name: metadata.version(name) for name in ("rouge-score", "sacrebleu")},
        "procsumm": metadata.version("fairseq-procsumm"),
    }
    return "|".join(f"{name}:{value}" for name, value in parts.items() if value)
