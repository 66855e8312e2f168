"""The int8 path with its shortlist, held against the exact one."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fairseq_procsumm import HeadlineWriter, ProcedureSummarizer
from fairseq_procsumm.data.tokenizers import BOS, EOS, PAD
from fairseq_procsumm.generation.half_search import likeliest
from fairseq_procsumm.models.guided_bart import GuidedBart, GuidedBartConfig
from fairseq_procsumm.modules import shortlist
from fairseq_procsumm.modules.int8 import use_int8
from fairseq_procsumm.modules.packing import Packing
from tests.support.corpora import example
from tests.support.marks import needs_int8

PROCEDURES = example("procedures", "train")
NEWS = [record["text"] for record in example("headlines", "test")]


@pytest.fixture
def short_list(monkeypatch):
    monkeypatch.setattr(shortlist, "COMMON_TOKENS", 400)  # of the tiny BART's 900


def summaries(procedures):
    return [step.summary for procedure in procedures for step in procedure.steps]


@given(st.integers(1, 700), st.integers(1, 6), st.integers(0, 9))
def test_block_search_finds_what_topk_does(size, count, seed):
    scores = torch.randperm(6 * size, generator=torch.Generator().manual_seed(seed)).view(2, 3, -1)
    found, expected = likeliest(scores.float(), count), scores.float().topk(min(count, size))
    assert all(map(torch.equal, found, expected))


def test_a_reordered_search_reads_as_teaching_does(bart):
    model = GuidedBart(GuidedBartConfig(bart=str(bart))).eval()
    sources = model.batcher.sources(["Boil it.", "Stir the soup well.", "Wait."])["src_tokens"]
    memory = model.encode(sources, model.batcher.guides([()] * 3)["entity_rows"])
    reader = model.decoder.reader(memory, memory.owners, torch.full((3, 1), EOS))
    reader.advance(torch.arange(3), torch.zeros(3, 2).long(), torch.arange(10, 16).view(3, 2))
    # The first source ends, and the last one's hypotheses change places.
    reader.advance(*map(torch.tensor, ([1, 2], [[0, 0], [1, 0]], [[20, 21], [22, 23]])))
    for token in range(30, 60):  # past the first capacity of the cache
        reader.advance(torch.arange(2), torch.tensor([[0, 1]] * 2), torch.full((2, 2), token))
    written = torch.tensor([[EOS, 15, 22, *range(30, 60)]])
    taught = model.decoder.teach(written, memory.select(torch.tensor([2])))
    torch.testing.assert_close(
        reader.logits()[2], model.decoder.logits(taught)[-1], atol=1e-4, rtol=0
    )


@needs_int8
def test_a_shortlist_holds_its_source_and_scores_as_the_vocabulary_does(bart, short_list):
    model = GuidedBart(GuidedBartConfig(bart=str(bart))).eval()
    use_int8(model, is_final=True)
    sources = model.batcher.sources(["Boil the kettle, and knead the dough.", "x"])["src_tokens"]
    listed, features = model.decoder.shortlist(sources), torch.randn(2, 48)
    assert sources.max() >= 400 and listed.tokens.size(1) < 500
    for source, tokens in zip(sources.tolist(), listed.tokens.tolist(), strict=True):
        assert {BOS, EOS, *source} <= set(tokens)
    exact = model.decoder.logits(features).gather(1, listed.tokens)
    found = listed.logits(features, Packing(torch.ones(2, 1, dtype=torch.bool)))
    real = listed.tokens != PAD
    torch.testing.assert_close(found[real], exact[real], atol=0.06, rtol=0)


@needs_int8
def test_a_trained_model_says_the_same_in_both_modes(step_esgs):
    fast, exact = (
        summaries(
            ProcedureSummarizer.load(step_esgs.checkpoint, beam=1, exact=each)(PROCEDURES[:3])
        )
        for each in (False, True)
    )
    assert fast == exact


@needs_int8
def test_neighbours_change_no_summary(step_esgs, short_list):
    def load():  # anew, since it remembers the states that it has encoded
        return ProcedureSummarizer.load(step_esgs.checkpoint, nbest=4, check=False)

    unseen = PROCEDURES[3:]  # here the model is unsure, so any noise would show
    alone = load()
    assert load()(unseen) == [alone(each) for each in unseen[::-1]][::-1]


@needs_int8
def test_neighbours_change_no_headline(guided_bart, short_list):
    writer = HeadlineWriter.load(guided_bart.checkpoint, nbest=4, decoding={"max_len_b": 30})
    together = writer(NEWS, entities=["kettle", "Tromsø"])
    assert together == [writer(text, entities=["kettle", "Tromsø"]) for text in NEWS]
    assert all("kettle" in each.summary and "Tromsø" in each.summary for each in together)


@needs_int8
def test_neighbours_change_no_score_of_the_lstm(trained_lstm):
    def scored(batch_size):
        log = trained_lstm.generate(f"--cpu-int8 --beam 3 --nbest 3 --batch-size {batch_size}").out
        return sorted(line for line in log.splitlines() if line.startswith(("H-", "P-")))

    alone = scored(1)
    assert len(alone) == 6 * len(NEWS) and alone == scored(64)


@needs_int8
def test_a_trained_lstm_says_the_same_in_both_modes(trained_lstm):
    learned = example("headlines", "train")
    fast, exact = (
        HeadlineWriter.load(trained_lstm.checkpoint, exact=each)(r["text"] for r in learned)
        for each in (False, True)
    )
    assert sum(a == b for a, b in zip(fast, exact, strict=True)) >= 0.9 * len(learned)
