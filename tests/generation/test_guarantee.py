"""Every entity in every hypothesis, on untrained models: only the search can be the reason."""

import random
from dataclasses import replace
from functools import cache

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_procsumm.data.guides import outermost
from fairseq_procsumm.data.tokenizers import EOS, PAD
from fairseq_procsumm.generation.middle_out import MiddleOutGenerator
from fairseq_procsumm.generation.options import SearchOptions
from fairseq_procsumm.models.guided_bart import GuidedBart, GuidedBartConfig
from fairseq_procsumm.models.lr_lstm import LrLstm
from fairseq_procsumm.modules import shortlist
from fairseq_procsumm.modules.int8 import use_int8
from fairseq_procsumm.records import MAX_ENTITIES, Entity
from fairseq_procsumm.text import find_phrase
from tests.generation.test_middle_out import TEXT, entities, untrained
from tests.support.marks import needs_int8

AWKWARD = [
    "New York",
    "York",
    "York Times",
    "a-",
    "(",
    "'s",
    "\u0301x",
    "the",
    "long name " * 30 + ".",
]
guides = st.lists(entities | st.builds(Entity, st.sampled_from(AWKWARD)), max_size=MAX_ENTITIES)


@cache
def system(name, seed, bart):
    model, batcher, dictionary = untrained("word" if name == "word" else "bpe", seed)
    torch.manual_seed(seed)
    if name in ("bart", "entity_first", "int8"):
        order = name if name == "entity_first" else "left_to_right"
        model = GuidedBart(GuidedBartConfig(bart=str(bart), decoding_order=order)).eval()
        model.decoder.bart.logits_bias[EOS] = 3.0 * seed
        if name == "int8":
            use_int8(model, is_final=True)
        return model, model.batcher, dictionary
    if name == "copy":
        sizes = {"words": len(dictionary), "entities": len(batcher.entity_table)}
        model = LrLstm(replace(model.cfg, copy_source=True), **sizes, vocabulary="").eval()
    return model, replace(batcher, all_entities=True), dictionary


@pytest.fixture
def generate(bart, monkeypatch):
    monkeypatch.setattr(shortlist, "COMMON_TOKENS", 300)

    def call(name, articles, *, seed=1, **options):
        model, batcher, dictionary = system(name, seed, bart)
        articles = [tuple(own) for own in articles]
        sample = {
            "net_input": batcher.sources([TEXT] * len(articles)),
            "guides": batcher.guides(articles),
        }
        ranked = MiddleOutGenerator(model, dictionary, SearchOptions(**options)).generate(
            [], sample
        )
        return [[(dictionary.string(h["tokens"]), h["score"]) for h in own] for own in ranked]

    return call


@pytest.mark.parametrize(
    "name", ["bart", "entity_first", pytest.param("int8", marks=needs_int8), "bpe", "word", "copy"]
)
@settings(max_examples=25)
@given(
    st.lists(guides, min_size=1, max_size=2),
    st.integers(0, 2),
    st.integers(1, 5),
    st.integers(1, 40),
    st.integers(0, 2),
)
def test_every_hypothesis_holds_every_entity(generate, name, articles, seed, beam, limit, ngram):
    found = generate(
        name, articles, seed=seed, beam=beam, max_len_b=limit, no_repeat_ngram_size=ngram
    )
    for own, ranked in zip(articles, found, strict=True):
        assert 1 <= len(ranked) <= beam
        assert [score for _, score in ranked] == sorted(
            (score for _, score in ranked), reverse=True
        )
        for text, _ in ranked:
            assert all(find_phrase(entity.text, text) is not None for entity in own)
            for symbol in ("<unk>", "[MID]", "</s>", "<pad>", "\ufffd"):
                assert text.count(symbol) == sum(e.text.count(symbol) for e in outermost(own))


@pytest.mark.parametrize("name", ["bart", "copy"])
def test_neighbours_change_nothing(generate, name):
    articles = [[], [Entity("Oslo"), Entity("rain")], [Entity("heavy grey clouds")]]
    together = generate(name, articles, beam=3, max_len_b=16)
    alone = [generate(name, [own], beam=3, max_len_b=16)[0] for own in articles]
    assert [own[0][0] for own in together] == [own[0][0] for own in alone]


@pytest.mark.parametrize("name", ["bart", "bpe"])
def test_entities_win_over_the_limit_with_a_warning(generate, name, caplog):
    (ranked,) = generate(name, [[Entity("Oslo rain"), Entity("Lima"), Entity("rain")]], max_len_b=2)
    assert {text for text, _ in ranked} == {"Oslo rain Lima", "Lima Oslo rain"}
    assert "1 headlines pass the length limit" in caplog.text


@pytest.mark.parametrize("name", ["bart", "entity_first"])
def test_barts_search_scores_as_training_does(generate, name, bart):
    model, batcher, _ = system(name, 1, bart)
    own = (Entity("the kettle"), Entity("water"))
    room = sum(len(batcher.tokenizer.encode(each.text)) for each in own)
    (ranked,) = generate(name, [own], max_len_b=room, unnormalized=True)
    for text, score in ranked:
        teacher = batcher.teacher([text], [own])
        logits, targets = (
            model(**batcher.sources([TEXT]), teacher=teacher).right,
            teacher["right"]["targets"],
        )
        loss = torch.nn.functional.cross_entropy(logits, targets[targets.ne(PAD)], reduction="sum")
        assert score == pytest.approx(-loss.item(), abs=1e-3)


def test_copying_mixes_attention_into_the_vocabulary(bart):
    model = system("copy", 0, bart)[0]
    features, size = torch.zeros(1, model.cfg.embed_dim), model.words.num_embeddings
    copying = model.copy_gate.bias.sigmoid().item()
    found = model.logits(features, torch.tensor([[0.5, 0.3, 0.2]]), torch.tensor([[7, 9, 7]])).exp()
    written = (1 - copying) / size
    expected = [written + 0.7 * copying, written, written + 0.3 * copying]
    assert found[0, 7:10].tolist() == pytest.approx(expected, abs=1e-6)


def test_training_draws_none_to_several_whole_phrases(bart):
    batcher, summary = system("bart", 1, bart)[1], "Quillon faces $4.2 billion recall, says report"
    draws = [
        batcher.drawn_entities(summary, (Entity("Quillon"),), random.Random(n)) for n in range(300)
    ]
    assert {0, 1, 2, 3} <= set(map(len, draws))
    phrases = {entity.text for own in draws for entity in own}
    assert {"Quillon", "recall", "$4.2 billion"} <= phrases
    assert all(find_phrase(phrase, summary) is not None for phrase in phrases)


def test_hidden_entities_leave_the_whole_headline_to_the_right(bart):
    batcher, summary = replace(system("bpe", 0, bart)[1], hide_entities=0.4), "Rain shuts Oslo port"
    draws = [
        batcher.drawn_entities(summary, (Entity("Oslo"),), random.Random(n)) for n in range(500)
    ]
    assert draws.count(()) == pytest.approx(200, abs=30)
    targets = batcher.teacher([summary], [()])["right"]["targets"]
    assert targets[targets.ne(PAD)].tolist() == [*batcher.tokenizer.encode(summary), EOS]
