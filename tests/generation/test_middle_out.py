"""On untrained models, so that only the search can be the reason for what holds."""

import itertools
from functools import cache

import pytest
import torch
from fairseq.dataclass.configs import GenerationConfig
from hypothesis import given
from hypothesis import strategies as st

from fairseq_procsumm.data.dictionary import TextDictionary
from fairseq_procsumm.data.tokenizers import BOS, EOS, PAD
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.generation.middle_out import MiddleOutGenerator
from fairseq_procsumm.generation.options import SearchOptions
from fairseq_procsumm.models.lr_lstm import LrLstm, LrLstmConfig
from fairseq_procsumm.records import Entity
from fairseq_procsumm.text import find_phrase
from tests.support.batchers import article_batcher

TEXT = "Heavy rain flooded streets across Oslo on Monday."
characters = st.characters(exclude_categories=("Cs", "Cc", "Zl", "Zp"))
names = st.text(characters, min_size=1, max_size=12).map(str.strip).filter(bool)
entities = st.builds(Entity, names | st.sampled_from(["Oslo", "<unk>", "</s>", "[MID]", "a ▁b"]))


@cache
def untrained(kind, seed):
    batcher = article_batcher(kind)
    torch.manual_seed(seed)
    cfg = LrLstmConfig(embed_dim=8, encoder_hidden_dim=8, decoder_hidden_dim=8, attention_dim=8)
    sizes = {"words": len(batcher.tokenizer.pieces), "entities": len(batcher.entity_table)}
    model = LrLstm(cfg, **sizes, vocabulary="").eval()
    with torch.no_grad():
        model.words.weight *= 6  # sharp preferences, so that no two hypotheses tie
        model.output_bias[[BOS, EOS]] = 2.0 * seed  # from never ending to ending at once
    return model, batcher, TextDictionary(batcher.tokenizer)


def generate(guides, *, kind="bpe", seed=1, texts=None, **options):
    model, batcher, dictionary = untrained(kind, seed)
    sample = {
        "net_input": batcher.sources(texts or [TEXT] * len(guides)),
        "guides": batcher.guides([(guide,) if guide else () for guide in guides]),
    }
    generator = MiddleOutGenerator(model, dictionary, SearchOptions(**{"max_len_b": 9, **options}))
    ranked = generator.generate([model], sample)
    return [[{**each, "text": dictionary.string(each["tokens"])} for each in own] for own in ranked]


@given(
    st.lists(entities, min_size=1, max_size=3),
    st.sampled_from(["bpe", "word"]),
    st.integers(0, 3),
    st.integers(1, 5),
    st.integers(1, 12),
    st.integers(0, 3),
)
def test_every_hypothesis_holds_its_entity(guides, kind, seed, beam, limit, ngram):
    options = {"beam": beam, "max_len_b": limit, "no_repeat_ngram_size": ngram}
    for guide, ranked in zip(
        guides, generate(guides, kind=kind, seed=seed, **options), strict=True
    ):
        assert 1 <= len(ranked) <= beam
        assert all(one["score"] >= other["score"] for one, other in itertools.pairwise(ranked))
        for each in ranked:
            assert find_phrase(guide.text, each["text"]) is not None
            assert not any(s in each["text"].replace(guide.text, "") for s in ("<unk>", "[MID]"))


@given(st.integers(0, 3), st.integers(1, 6), st.integers(0, 4), st.sampled_from(["Oslo", None]))
def test_lengths_stay_within_the_limits(seed, shortest, room, name):
    options = {"min_len": shortest, "max_len_b": shortest + room}
    (ranked,) = generate([name and Entity(name)], kind="word", seed=seed, **options)
    assert all(shortest <= len(each["text"].split()) <= shortest + room for each in ranked)


@pytest.mark.parametrize("size", [1, 2, 3])
def test_no_ngram_repeats_across_the_halves(size):
    def repeats(hypothesis):
        words = hypothesis["text"].split()
        ngrams = list(zip(*(words[start:] for start in range(size)), strict=False))
        return len(set(ngrams)) < len(ngrams)

    options = {"kind": "word", "seed": 0, "min_len": 20, "max_len_b": 20}
    assert any(map(repeats, generate([Entity("Oslo")], **options)[0]))
    assert not any(
        map(repeats, generate([Entity("Oslo")], no_repeat_ngram_size=size, **options)[0])
    )


@given(st.lists(st.none() | entities, min_size=2, max_size=4), st.integers(0, 2))
def test_neighbours_change_nothing(guides, seed):
    texts = [TEXT[: 12 * (place + 1)] for place in range(len(guides))]
    options = {"seed": seed, "beam": 3, "max_len_a": 0.3, "max_len_b": 4}
    together = generate(guides, texts=texts, **options)
    for guide, text, ranked in zip(guides, texts, together, strict=True):
        (alone,) = generate([guide], texts=[text], **options)
        assert [each["text"] for each in alone] == [each["text"] for each in ranked]


def teacher_forced_scores(summaries):
    model, batcher, _ = untrained("word", 1)
    teacher = batcher.teacher(summaries, [(Entity("Oslo"),)] * len(summaries))
    with torch.no_grad():
        logits = model(**batcher.sources([TEXT] * len(summaries)), teacher=teacher)
    totals = torch.zeros(len(summaries))
    for scores, targets in zip(
        logits, (teacher[s]["targets"] for s in ("left", "right")), strict=True
    ):
        lprobs = scores.log_softmax(-1).gather(1, targets[targets.ne(PAD)][:, None])[:, 0]
        totals.index_add_(0, targets.ne(PAD).nonzero()[:, 0], lprobs)
    return totals


def test_a_wide_beam_finds_the_headlines_that_both_decoders_score_best():
    pieces = untrained("word", 1)[1].tokenizer.pieces[5:]
    words = [piece[1:] for piece in pieces if piece not in ("▁Oslo", "▁")]
    summaries = ["Oslo", *itertools.chain(*((f"{w} Oslo", f"Oslo {w}") for w in words))]
    expected = dict(zip(summaries, teacher_forced_scores(summaries).tolist(), strict=True))
    (ranked,) = generate([Entity("Oslo")], kind="word", beam=500, max_len_b=2, unnormalized=True)
    found = {each["text"]: each["score"] for each in ranked if each["text"] in expected}
    assert found == pytest.approx(expected, abs=1e-4)
    assert list(found)[:5] == sorted(expected, key=expected.get, reverse=True)[:5]


def test_the_length_penalty_divides_the_total():
    for each in generate([Entity("Oslo")], kind="word", lenpen=2.0)[0]:
        total = each["positional_scores"].sum().item()
        assert each["score"] == pytest.approx(total / len(each["tokens"]) ** 2, abs=1e-5)


def test_every_option_that_is_not_honoured_is_named():
    options = GenerationConfig(sampling_topk=3, unkpen=1.0, diverse_beam_groups=2, lenpen=2)
    with pytest.raises(InputError) as raised:
        SearchOptions.from_fairseq(options)
    flags = set(str(raised.value).partition("honour ")[2].split(", "))
    assert flags == {"--sampling-topk", "--unkpen", "--diverse-beam-groups"}
