"""One self-contained page: steps, summaries, and the way of each entity through the steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment

from fairseq_procsumm.documents.writing import mark
from fairseq_procsumm.records import Procedure
from fairseq_procsumm.text import loose_key

_LANES = 6  # what fits beside the text on a phone
_COLOURS = 8


@dataclass
class _Trace:
    name: str
    steps: list[int]
    colour: int | None = None  # only an entity with a lane has one


def page(procedures: Sequence[Procedure], *, by_step: bool) -> str:
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(
        source
    )
    sections = [_section(procedure, by_step) for procedure in procedures]
    return template.render(sections=sections, by_step=by_step, mark=mark) + "\n"


def _section(procedure: Procedure, by_step: bool) -> dict[str, Any]:
    traces: dict[str, _Trace] = {}
    for index, step in enumerate(procedure.steps):
        for state in step.states or ():
            trace = traces.setdefault(loose_key(state.entity), _Trace(state.entity, []))
            trace.steps += [index] * (trace.steps[-1:] != [index])
    lanes = _lanes(list(traces.values()), len(procedure.steps))
    rows = []
    for index, step in enumerate(procedure.steps):
        chosen = loose_key((step if by_step else procedure).selected_entity or "")
        selected = traces.get(chosen)
        states = [(state, traces[loose_key(state.entity)]) for state in step.states or ()]
        cells = [_cell(lane[index], index, selected) for lane in lanes]
        rows.append({"step": step, "states": states, "selected": selected, "cells": cells})
    shown = [trace for trace in traces.values() if trace.colour is not None]
    return {"procedure": procedure, "rows": rows, "traces": shown}


def _lanes(traces: list[_Trace], steps: int) -> list[list[_Trace | None]]:
    """Entities of several steps get a lane, the most frequent first. Others only have a label."""
    lanes: list[list[_Trace | None]] = []
    placed = 0
    for trace in sorted(traces, key=lambda each: -len(each.steps)):
        span = slice(trace.steps[0], trace.steps[-1] + 1)
        lane = next((lane for lane in lanes if not any(lane[span])), None)
        if len(trace.steps) < 2 or (lane is None and len(lanes) == _LANES):
            continue
        if lane is None:
            lane = [None] * steps
            lanes.append(lane)
        lane[span] = [trace] * (span.stop - span.start)
        trace.colour, placed = placed % _COLOURS, placed + 1
    return lanes


def _cell(trace: _Trace | None, index: int, selected: _Trace | None) -> str:
    """The CSS classes of one lane at one step."""
    if trace is None:
        return ""
    classes = {
        f"c{trace.colour}": True,
        "in": index > trace.steps[0],
        "out": index < trace.steps[-1],
        "stop": index in trace.steps,
        "selected": trace is selected and index in trace.steps,
    }
    return " ".join(name for name, applies in classes.items() if applies)
