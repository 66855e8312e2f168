"""A comparison as one self-contained HTML page."""

from collections.abc import Iterator, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fairseq_procsumm.evaluation import breakdowns, reports
from fairseq_procsumm.evaluation.content import Mentions, guiding_entities
from fairseq_procsumm.evaluation.measure import Measure
from fairseq_procsumm.evaluation.presets import ROUGE_NAMES
from fairseq_procsumm.evaluation.scoring import Evaluation

_EXAMPLES = 20


def comparison_page(evaluation: Evaluation) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    sources = evaluation.corpus.sources
    headers, rows = reports.comparison_rows(evaluation)
    overall = {
        reports.LABELS[name]: [scores.measures[name] for scores in evaluation.scores]
        for name in (*ROUGE_NAMES, "bleu")
    }
    return environment.get_template("comparison_page.html").render(
        systems=[scores.system.label for scores in evaluation.scores],
        headers=headers,
        rows=rows,
        note=reports.comparison_note(evaluation),
        signature=evaluation.signature,
        overall=[chart for name, each in overall.items() for chart in _charts({name: each})],
        by_length=_grouped(evaluation, breakdowns.by_source_length(sources) if sources else {}),
        by_novelty=_grouped(evaluation, breakdowns.by_novelty(evaluation)),
        examples=list(_examples(evaluation)),
    )


def _grouped(evaluation: Evaluation, groups: breakdowns.Groups) -> list[dict[str, Any]]:
    rouge = [scores.measures["rouge1"] for scores in evaluation.scores]
    return _charts(
        {
            f"{heading} ({len(samples):,})": [measure.subset(samples) for measure in rouge]
            for heading, samples in groups.items()
        }
    )


def _charts(panels: dict[str, list[Measure]]) -> list[dict[str, Any]]:
    """Panels on one axis, each with a dot and an interval for each system, in % of its width."""
    ends = [end for each in panels.values() for measure in each for end in measure.interval]
    low, high = max(int(min(ends, default=0) - 0.5), 0), min(int(max(ends, default=0) + 1.5), 100)

    def bar(measure: Measure) -> dict[str, Any]:
        dot, start, end = (round(100 * (x - low) / (high - low), 2) for x in measure.interval)
        text = reports.number(measure.value)
        span = reports.span(measure.interval)
        return {"dot": dot, "start": start, "end": end, "value": text, "interval": span}

    return [
        {"title": title, "low": low, "high": high, "bars": list(map(bar, measures))}
        for title, measures in panels.items()
    ]


def _examples(evaluation: Evaluation) -> Iterator[dict[str, Any]]:
    corpus = evaluation.corpus
    for sample in breakdowns.most_different(evaluation, count=_EXAMPLES):
        source = corpus.sources[sample] if corpus.sources else None
        outputs = []
        for scores in evaluation.scores:
            row, oracle = corpus.rows and corpus.rows[sample], scores.system.oracle
            guides = [each.text for each in guiding_entities(row, oracle=oracle)] if row else []
            entities = [*guides, *_texts(scores.entities, sample)]
            runs = breakdowns.marked(scores.system.outputs[sample], entities, source)
            rouge = reports.number(scores.measures["rouge1"].subset([sample]).value)
            outputs.append({"runs": runs, "rouge": rouge})
        wanted = list(_texts(evaluation.reference_entities, sample))
        references = [breakdowns.marked(text, wanted, None) for text in corpus.references[sample]]
        yield {"number": sample + 1, "source": source, "references": references, "outputs": outputs}


def _texts(mentions: Mentions | None, sample: int) -> Sequence[str]:
    return [entity.text for entity in mentions[sample]] if mentions else []
