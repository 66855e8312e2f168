import json
from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close
from transformers import BartForConditionalGeneration

from fairseq_procsumm.data.dictionary import TextDictionary
from fairseq_procsumm.data.tokenizers import BOS, PAD, BartTokenizer
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.models.esgs_bart import EsgsBart
from fairseq_procsumm.models.esgs_config import EsgsConfig
from fairseq_procsumm.modules.low_rank import low_rank_layers
from fairseq_procsumm.records import Procedure
from tests.support.batchers import procedure_batcher
from tests.support.corpora import step

STEPS = [
    step("Knead the dough.", "dough rough smooth", "bowl empty full"),
    step("Wash up.", "sink"),
    step("Heat the oven.", "oven cold hot"),
    step("Set the table.", "table bare laid"),
    step("Bake the dough.", "Dough smooth baked"),
]


@pytest.fixture
def build(bart):
    def model(**options):
        torch.manual_seed(0)
        options = {"bart": str(bart), "view": "step", "graph_dim": 16, **options}
        dictionary = TextDictionary(BartTokenizer.from_pretrained(str(bart)))
        return EsgsBart(EsgsConfig(**options), dictionary).eval()

    return model


def batch(model, steps=STEPS, summary="Do it well."):
    batcher = procedure_batcher(model.decoder.dictionary.tokenizer, view=model.view)
    sources = batcher.sources([Procedure.from_json({"steps": steps})])
    steps = [{**each, "summary": summary * (1 + n % 2)} for n, each in enumerate(steps)]
    return sources, batcher.teacher([Procedure.from_json({"steps": steps, "summary": summary})])


def logits(model, steps=STEPS):
    sources, teacher = batch(model, steps)
    return model(**sources, prev_output_tokens=teacher["prev_output_tokens"])[0]


def first_graph_vector(model, place=None, replacement=None):
    steps = [replacement if index == place else each for index, each in enumerate(STEPS)]
    sources, _ = batch(model, steps)
    return model.encoder(sources["src_tokens"], sources["procedures"]).graph_vectors[0]


def moves(model, place, replacement):
    change = first_graph_vector(model, place, replacement) - first_graph_vector(model)
    return change.abs().max().item() > 1e-5


@pytest.mark.parametrize("view", ["step", "global"])
@pytest.mark.parametrize("fine_tune", ["low_rank", "full"])
def test_without_the_new_parts_the_logits_are_transformers(build, bart, view, fine_tune):
    model = build(plain_bart=True, view=view, fine_tune=fine_tune)
    sources, teacher = batch(model)
    previous, tokens = teacher["prev_output_tokens"], sources["src_tokens"]
    started = torch.cat(
        [previous[:, :1], torch.full_like(previous[:, :1], BOS), previous[:, 1:]], 1
    )
    reference = BartForConditionalGeneration.from_pretrained(bart).eval()
    expected = reference(tokens, tokens.ne(PAD), decoder_input_ids=started).logits[:, 1:]
    assert_close(logits(model)[previous.ne(PAD)], expected[previous.ne(PAD)])


def test_a_distant_step_matters_only_if_it_shares_an_entity(build):
    model = build()
    assert moves(model, 4, step("Freeze it for a month.", "Dough smooth baked"))
    assert not moves(model, 3, step("Freeze it for a month.", "table bare frozen"))
    assert moves(model, 1, step("Freeze it for a month.", "sink"))


@pytest.mark.parametrize(
    ("ablation", "by_neighbour", "by_entity", "by_state"),
    [
        ({}, True, True, True),
        ({"no_state_attention": True}, True, True, False),
        ({"no_entity_path": True}, True, False, False),
        ({"no_step_path": True}, False, True, True),
    ],
)
def test_each_ablation_closes_its_own_route(build, ablation, by_neighbour, by_entity, by_state):
    model = build(**ablation)
    assert moves(model, 1, step("Sweep the floor.", "sink")) == by_neighbour
    assert moves(model, 4, step("Sweep the floor.", "Dough smooth baked")) == by_entity
    assert moves(model, 4, step("Bake the dough.", "Dough smooth burnt")) == by_state


def test_the_posterior_selects_in_training_and_the_prior_otherwise(build):
    model = build()

    def memory(summary):
        sources, teacher = batch(model, summary=summary)
        inputs = sources["src_tokens"], sources["procedures"], teacher["summaries"]
        return model.encoder(*inputs).memory.vectors

    assert torch.equal(memory("Knead."), memory("Fill the bowl."))
    model.train()
    assert not torch.equal(memory("Knead."), memory("Fill the bowl."))


@pytest.mark.parametrize("output", ["graph_output", "entity_output"])
def test_the_decoder_attends_to_the_new_vectors(build, output):
    model = build()
    before = logits(model)
    torch.nn.init.normal_(getattr(model.encoder, output).weight)
    assert (logits(model) - before).abs().max() > 0.01


def test_every_low_rank_update_takes_effect_and_survives_merging(build):
    model = build()
    layers = low_rank_layers(model)
    assert len(layers) == 2 * 6 + 2 * 10
    with torch.no_grad():
        for layer in layers:
            before = logits(model)
            layer.up.normal_(std=0.05)
            assert (logits(model) - before).abs().max() > 1e-4
        before = logits(model)
        for layer in layers:
            layer.merge()
        assert_close(logits(model), before, atol=1e-4, rtol=0)


def test_a_checkpoint_of_a_later_format_is_refused(build):
    model = build()
    stamp = torch.tensor(list(json.dumps({"format_version": 2}).encode()))
    with pytest.raises(InputError, match="format 2; upgrade"):
        model.load_state_dict({**model.state_dict(), "stamp": stamp})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"no_entity_path": True, "no_step_path": True}, "--plain-bart"),
        ({"bart_ctx": True, "view": "global"}, "--bart-ctx is for --view step"),
        ({"graph_heads": 5}, "multiple of --graph-heads"),
        ({"low_rank": 0}, "--low-rank must be at least 1"),
    ],
)
def test_options_that_make_no_model_are_refused(build, options, message):
    with pytest.raises(InputError, match=message):
        build(**options)


def test_a_procedure_longer_than_barts_positions_keeps_its_last_step(build):
    model = build(view="global")
    steps = [step(f"Stir the soup and taste it, {n} times over.") for n in range(60)]
    batcher = replace(procedure_batcher(model.decoder.dictionary.tokenizer), view="global")
    sources = batcher.sources([Procedure.from_json({"steps": steps})])
    assert sources["src_lengths"].item() > 3 * batcher.positions
    assert not torch.equal(logits(model, steps), logits(model, [*steps[:-1], step("Serve it.")]))
