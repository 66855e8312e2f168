from math import exp, sqrt

import pytest

from fairseq_procsumm.evaluation.state_changes import bleu_2, exact, rouge_l, step_scores
from fairseq_procsumm.records import State, Step

HOT, FULL = State("pots", "cold", "hot"), State("cup", "empty", "full")


def test_matches_by_hand():
    predicted, gold = tuple("abd"), tuple("abcd")
    assert bleu_2(predicted, gold) == pytest.approx(exp(1 - 4 / 3) * sqrt(1 * 1 / 2))
    assert rouge_l(predicted, gold) == pytest.approx(2.44 * 1 * 0.75 / (0.75 + 1.44 * 1))
    assert (bleu_2((), gold), rouge_l((), gold), exact(predicted, gold)) == (0, 0, 0)


@pytest.mark.parametrize(
    ("predicted", "gold", "expected"),
    [
        ((State("Pot", "was cold", "hot!"),), (HOT, FULL), (1, 1 / 2, 2 / 3)),
        ((HOT, HOT, FULL), (HOT,), (1 / 2, 1, 2 / 3)),
        ((HOT,), (FULL,), (0, 0, 0)),
        ((), (HOT,), (1, 0, 0)),
        ((HOT,), (), (0, 1, 0)),
        ((), (), (1, 1, 1)),
    ],
)
def test_a_steps_scores(predicted, gold, expected):
    scores = step_scores(Step("x", states=predicted), Step("x", states=gold), exact)
    assert scores == pytest.approx(expected)
