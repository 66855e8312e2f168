"""Scores as JSON, text, Markdown and LaTeX."""

import math
import re
from typing import Any

from tabulate import tabulate

from fairseq_procsumm.evaluation.measure import Interval, paired_difference
from fairseq_procsumm.evaluation.scoring import Evaluation, SystemScores
from fairseq_procsumm.names import ORACLE_NOTICE
from fairseq_procsumm.records import Json
from fairseq_procsumm.text import one_line

LABELS = {
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "rougeLsum": "ROUGE-L, summary level",
    "bleu": "BLEU",
    "words": "Words",
    "guide_inclusion": "Guiding entities held, %",
    "unsupported_numbers": "Numbers not in source, %",
    "unsupported_entities": "Entities not in source, %",
    "entity_proportion": "Entities, % of reference",
    "novel_entity_proportion": "Novel entities, % of reference",
    "relevance": "BERT-REO relevance",
    "extraness": "BERT-REO extraness",
    "omission": "BERT-REO omission",
}
_MARKDOWN_SPECIAL = re.compile(r"([\\`*_\[\]<>|&~$])")


def number(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.2f}"


def span(interval: Interval) -> str:
    return "" if math.isnan(interval.value) else f"{interval.low:.2f} to {interval.high:.2f}"


def score_json(evaluation: Evaluation) -> Json:
    return _system_json(evaluation.scores[0]) | _corpus_json(evaluation)


def score_text(evaluation: Evaluation) -> str:
    scores = evaluation.scores[0]
    rows = [
        [LABELS[name], number(scores.measures[name].value), span(scores.measures[name].interval)]
        for name in measured(evaluation)
    ]
    headers = [f"{len(scores.system.outputs):,} summaries", "Score", "95% interval"]
    table = tabulate(rows, headers, disable_numparse=True, colalign=("left", "right", "right"))
    notice = [ORACLE_NOTICE] if scores.system.oracle else []
    return "\n".join([*notice, table, evaluation.signature])


def comparison_json(evaluation: Evaluation) -> Json:
    baseline = evaluation.scores[0]
    systems = []
    for scores in evaluation.scores:
        fields = {"name": scores.system.name, **_system_json(scores)}
        if scores is not baseline:
            fields["against_first"] = {
                name: _difference_json(scores, baseline, name) for name in scores.measures
            }
        systems.append(fields)
    return {"systems": systems, **_corpus_json(evaluation)}


def comparison_rows(evaluation: Evaluation) -> tuple[list[str], list[list[str]]]:
    """Headers, and a row for each system."""
    baseline = evaluation.scores[0]
    names = measured(evaluation)

    def cell(scores: SystemScores, name: str) -> str:
        measure = scores.measures[name]
        p_value = paired_difference(measure, baseline.measures[name]).p_value
        tested = scores is not baseline and not math.isnan(p_value)
        return number(measure.value) + (f" (p={p_value:.3f})" if tested else "")

    rows = [
        [one_line(scores.system.label), *(cell(scores, name) for name in names)]
        for scores in evaluation.scores
    ]
    return ["System", *(LABELS[name] for name in names)], rows


def measured(evaluation: Evaluation) -> list[str]:
    """The measures that have a value for some system."""
    return [
        name
        for name in evaluation.scores[0].measures
        if not all(math.isnan(scores.measures[name].value) for scores in evaluation.scores)
    ]


def comparison_note(evaluation: Evaluation) -> str:
    return (
        f"{len(evaluation.corpus.references):,} summaries. "
        "p: two-sided paired bootstrap against the first system."
    )


def comparison_table(evaluation: Evaluation, style: str) -> str:
    """style: text, markdown or latex."""
    headers, rows = comparison_rows(evaluation)
    note, signature = comparison_note(evaluation), one_line(evaluation.signature)
    if style == "markdown":
        rows = [[_markdown(row[0]), *row[1:]] for row in rows]
        table = tabulate(rows, headers, "github", disable_numparse=True)
        return f"{table}\n\n{note}\n\n{_markdown(signature)}"
    if style == "latex":
        # An empty group keeps a name that starts with [ or * from being an argument of \\.
        lines = tabulate(rows, headers, "latex", disable_numparse=True).splitlines()
        table = "\n".join(re.sub(r"^ (?=[\[*])", " {}", line) for line in lines)
        return "\n".join([table.replace("|", r"\textbar{}"), f"% {note}", f"% {signature}"])
    return "\n".join([tabulate(rows, headers, disable_numparse=True), note, signature])


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\1", text)


def _rounded(value: float) -> float | None:
    return None if math.isnan(value) else round(value, 4)


def _system_json(scores: SystemScores) -> Json:
    intervals = {name: measure.interval for name, measure in scores.measures.items()}
    return {
        **{name: _rounded(each.value) for name, each in intervals.items()},
        "intervals": {name: list(map(_rounded, each[1:])) for name, each in intervals.items()},
        "oracle": scores.system.oracle,
    }


def _difference_json(scores: SystemScores, baseline: SystemScores, name: str) -> dict[str, Any]:
    gain, p_value = paired_difference(scores.measures[name], baseline.measures[name])
    interval = list(map(_rounded, gain[1:]))
    return {"gain": _rounded(gain.value), "interval": interval, "p_value": _rounded(p_value)}


def _corpus_json(evaluation: Evaluation) -> Json:
    return {"count": len(evaluation.corpus.references), "signature": evaluation.signature}
