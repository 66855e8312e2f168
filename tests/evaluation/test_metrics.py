import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from fairseq_procsumm.evaluation import breakdowns, content
from fairseq_procsumm.evaluation.bert_reo import reo
from fairseq_procsumm.evaluation.bleu import corpus_bleu
from fairseq_procsumm.evaluation.measure import Measure, paired_difference
from fairseq_procsumm.evaluation.presets import PRESETS
from fairseq_procsumm.evaluation.rouge import ROUGE_NAMES, Rouge
from fairseq_procsumm.evaluation.words import sentences
from fairseq_procsumm.records import Entity

ascii_words = st.sampled_from(
    ["The", "cats", "cat", "ran", "running", "U.S.", "1,500", "well-known", "a_b", ".", "it's", "#"]
)
ascii_texts = st.lists(ascii_words, min_size=1, max_size=9).map(" ".join)


@pytest.mark.parametrize(
    ("preset", "hypothesis", "references", "expected"),
    [
        ("default", "dogs chased the cat", ["the dog chases"], (6 / 7, 2 / 5, 4 / 7)),
        ("default", "a b", ["a x y z", "a b c", ""], (4 / 5, 2 / 3, 4 / 5)),
        ("default", "", ["a"], (0, 0, 0)),
        ("default", "<unk> wins", ["UNK wins"], (1, 1, 1)),
        ("default", "東京に雨", ["東京で雨"], (3 / 4, 1 / 3, 3 / 4)),
        ("default", "Дождь в Москве", ["дождь в москве"], (1, 1, 1)),
        ("default", "cafe\u0301 noir", ["café noir"], (1, 1, 1)),
        # 3 of 7 words and 1 of 5 bigrams, not the mean of the two references' recalls.
        ("duc2004", "a b", ["a x y z w", "a b"], (3 / 7, 1 / 5, 3 / 7)),
        ("duc2004", "x" * 72 + " a b", ["a b"], (1 / 2, 0, 1 / 2)),
        ("lr-paper-gigaword", "the dog of war", ["dog in a war"], (1, 1, 1)),
        ("lr-paper-duc2004", "the dog", ["the dog barks"], (1 / 2, 0, 1 / 2)),
    ],
)
def test_rouge_by_hand(preset, hypothesis, references, expected):
    scores = Rouge(PRESETS[preset])(hypothesis, references)
    assert tuple(scores.values()) == pytest.approx(expected)


def test_summary_level_rouge_l_ignores_the_order_of_sentences():
    scores = Rouge(summary_level=True)("Pour tea. Boil water.", ["Boil water. Pour tea."])
    assert (scores["rougeL"], scores["rougeLsum"]) == (0.5, 1.0)


def test_abbreviations_end_no_sentence():
    text = 'Dr. Lund of the U.S. Navy said "go." it cost 1.5 m . 雨。晴'
    assert sentences(text) == [
        'Dr. Lund of the U.S. Navy said "go."',
        "it cost 1.5 m .",
        "雨。",
        "晴",
    ]


@given(ascii_texts, st.lists(ascii_texts, min_size=1, max_size=3))
def test_on_ascii_the_default_is_rouge_scores_own(hypothesis, references):
    theirs = RougeScorer(list(ROUGE_NAMES), use_stemmer=True).score_multi(references, hypothesis)
    assert Rouge()(hypothesis, references) == {n: score.fmeasure for n, score in theirs.items()}


@given(st.lists(st.tuples(ascii_texts, ascii_texts, ascii_texts), min_size=1, max_size=4))
def test_bleu_is_sacrebleus_own(rows):
    hypotheses, *references = zip(*rows, strict=True)
    theirs = sacrebleu.corpus_bleu(hypotheses, references, use_effective_order=True).score
    assert corpus_bleu(hypotheses, [row[1:] for row in rows]).value == pytest.approx(theirs)


def test_identical_text_without_spaces_has_full_bleu():
    assert corpus_bleu(["東京に雨"], [["東京に雨"]]).value == pytest.approx(100)


def test_the_interval_of_a_mean_is_two_standard_errors():
    interval = Measure.mean([0, 1] * 200).interval  # the standard error is 0.5 / 20
    assert interval == pytest.approx((0.5, 0.451, 0.549), abs=0.006)


def test_pairing_finds_a_small_steady_gain_and_no_gain_in_noise():
    scores = np.random.default_rng(0).random(200)
    baseline = Measure.mean(scores)
    steady = paired_difference(Measure.mean(scores + 0.01), baseline)
    assert (*steady.gain, steady.p_value) == pytest.approx((0.01, 0.01, 0.01, 1 / 1001))
    assert paired_difference(Measure.mean(scores[::-1] + 0.01), baseline).p_value > 0.5
    assert paired_difference(baseline, baseline).p_value == 1


def test_reo_as_printed():
    assert reo(np.array([3.0, 4.0]), np.array([6.0, 0.0])) == pytest.approx((5, 3, 3.6))


def test_what_outputs_hold():
    oslo, lima = Entity("Oslo"), Entity("Lima")
    outputs, guides = ["Oslo wins", "Osloites", "Oslo", "x"], [[oslo], [oslo], [oslo, lima], []]
    assert content.guide_inclusion(outputs, guides).value == pytest.approx(100 / 3)
    assert content.unsupported_numbers(["1500 of 15, 2.5"], ["1,500 and 2.50"]).value == 200 / 3
    assert content.unsupported_entities([[oslo, lima]], ["in OSLO, not Limassol"]).value == 50
    assert content.novel_only([[oslo, lima]], frozenset({"oslo"})) == [[lima]]
    assert np.isnan(content.unsupported_numbers(["none"], ["1"]).value)


def test_marks_keep_every_character():
    assert breakdowns.marked("Oslo bans cars!", ["Oslo"], "a car ban") == [
        ("Oslo", True, True),
        (" bans cars!", False, False),
    ]
