from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_procsumm.data.dictionary import TextDictionary
from fairseq_procsumm.data.prepared import PreparedFolder
from fairseq_procsumm.data.procedure_batches import even_limit
from fairseq_procsumm.data.procedure_dataset import ProcedureDataset
from fairseq_procsumm.data.procedure_graph import build_graph
from fairseq_procsumm.data.tokenizers import PAD, BartTokenizer
from fairseq_procsumm.records import Procedure
from tests.support.batchers import procedure_batcher
from tests.support.corpora import PROCEDURES, step


def procedure(*steps, **fields):
    return Procedure.from_json({"steps": list(steps), **fields})


def linked_steps(graph):
    pairs = graph["mention_step"][graph["entity_edges"]].T.tolist()
    return {(source, target) for source, target in pairs if source < target}


def test_entities_link_steps_of_one_procedure_however_they_are_typed():
    dough = {"text": "c", "states": [{"entity": "The  Ｄough.", "before": "soft"}]}
    procedures = [procedure(step("a", "dough raw soft"), "b", dough), procedure(step("d", "dough"))]
    graph, strings = build_graph(procedures, row_per_step=True, window=8)
    assert linked_steps(graph) == {(0, 2)}
    assert {(a, b) for a, b in graph["step_edges"].T.tolist() if a < b} == {(0, 1), (1, 2)}
    assert strings == ["dough", "raw", "soft"]
    assert graph["candidates"].tolist() == [[0, 2, 3], [0, 0, 0]]


def test_an_entity_in_every_step_costs_edges_only_within_the_window():
    graph, _ = build_graph([procedure(*[step("a", "pot")] * 500)], row_per_step=False, window=3)
    assert linked_steps(graph) == {(a, a + d) for a in range(500) for d in (1, 2, 3) if a + d < 500}
    assert graph["candidates"].tolist() == [[0], [0]]


@given(st.lists(st.integers(1, 50), min_size=1, max_size=8), st.integers(8, 200))
def test_the_even_limit_is_the_largest_that_fits(lengths, total):
    def used(limit):
        return sum(min(length, limit) for length in lengths)

    limit = even_limit(lengths, total=total)
    assert used(limit) <= total
    assert limit == max(lengths) or used(limit + 1) > total


@pytest.mark.parametrize(
    ("options", "second_row"),
    [
        ({}, "<s> Tea</s> Steep.</s>"),
        ({"with_neighbours": True}, "<s> Tea</s> Steep.</s> Boil.</s> Pour.</s>"),
        ({"view": "global"}, "<s> Wait.</s>"),
    ],
)
def test_what_the_encoder_reads(bart, options, second_row):
    tokenizer = BartTokenizer.from_pretrained(str(bart))
    procedures = [procedure("Boil.", "Steep.", "Pour.", title="Tea"), procedure("Wait.")]
    row = procedure_batcher(tokenizer, **options).sources(procedures)["src_tokens"][1]
    assert tokenizer.decode(row[row.ne(PAD)].tolist()) == second_row


@pytest.mark.parametrize("batch_size", [1, 4, 7, 100])
def test_a_batch_holds_whole_procedures_and_counts_steps(esgs, batch_size):
    folder = PreparedFolder(Path(esgs.data), task=PROCEDURES)
    parts = folder.split("train"), TextDictionary(folder.tokenizer)
    dataset = ProcedureDataset(*parts, procedure_batcher(folder.tokenizer), title_dropout=0, seed=1)
    batches = dataset.batch_by_size(dataset.ordered_indices(), max_sentences=batch_size)
    assert sorted(index for batch in batches for index in batch) == list(range(28))
    for batch in batches:
        assert len(dataset.collater(list(batch))["net_input"]["src_tokens"]) == len(batch)
        assert len(batch) <= max(batch_size, 4)
