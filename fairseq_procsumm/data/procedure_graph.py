"""The graph of a batch of procedures (Gao et al. 2022, section 4.3), as index tensors."""

from collections.abc import Sequence
from typing import TypedDict

from torch import Tensor

from fairseq_procsumm.data.tensors import longs
from fairseq_procsumm.records import Procedure
from fairseq_procsumm.text import loose_key, one_line


class GraphBatch(TypedDict):
    """Steps are numbered through the batch. A mention is one entity in one step.

    A row is one summary: of a step in step view, of a procedure in global view.
    """

    step_row: Tensor  # (steps,)
    step_edges: Tensor  # (2, edges): source and target steps
    mention_step: Tensor  # (mentions,)
    entity_edges: Tensor  # (2, edges): source and target mentions
    state_strings: Tensor  # (2, states): 2 * mention + (1 if after), and the string
    candidates: Tensor  # (2, candidates): the row, and the entity's string


def build_graph(
    procedures: Sequence[Procedure], *, row_per_step: bool, window: int
) -> tuple[GraphBatch, list[str]]:
    """The graph, and the distinct entity and state strings that it refers to.

    Every step and mention has an edge to itself. A mention is joined to the `window` mentions of
    its entity on either side, however many steps lie between.
    """
    strings: dict[str, int] = {}
    step_row: list[int] = []
    mention_step: list[int] = []
    step_edges: list[tuple[int, int]] = []
    entity_edges: list[tuple[int, int]] = []
    states: list[tuple[int, int]] = []
    candidates: dict[tuple[int, int], None] = {}

    def string(text: str) -> int:
        return strings.setdefault(one_line(text), len(strings))

    for number, procedure in enumerate(procedures):
        steps = range(len(step_row), len(step_row) + len(procedure.steps))
        step_row += steps if row_per_step else [number] * len(steps)
        step_edges += _neighbours(steps, window=1)
        names: dict[str, str] = {}
        traces: dict[str, list[int]] = {}
        for index, step in zip(steps, procedure.steps, strict=True):
            for state in step.states or ():
                key = loose_key(state.entity)
                trace = traces.setdefault(key, [])
                if not trace or mention_step[trace[-1]] != index:
                    trace.append(len(mention_step))
                    mention_step.append(index)
                candidates[step_row[index], string(names.setdefault(key, state.entity))] = None
                for side, text in enumerate((state.before, state.after)):
                    if text.strip():
                        states.append((2 * trace[-1] + side, string(text)))
        for trace in traces.values():
            entity_edges += _neighbours(trace, window=window)

    graph = GraphBatch(
        step_row=longs(step_row),
        step_edges=_columns(step_edges),
        mention_step=longs(mention_step),
        entity_edges=_columns(entity_edges),
        state_strings=_columns(states),
        candidates=_columns(list(candidates)),
    )
    return graph, list(strings)


def _neighbours(chain: Sequence[int], *, window: int) -> list[tuple[int, int]]:
    return [
        (source, target)
        for place, target in enumerate(chain)
        for source in chain[max(place - window, 0) : place + window + 1]
    ]


def _columns(pairs: Sequence[tuple[int, int]]) -> Tensor:
    return longs([index for pair in pairs for index in pair]).view(-1, 2).T
