"""Against values worked out by hand, with the models' outputs given."""

from math import log
from types import SimpleNamespace

import pytest
import torch
from torch import tensor

from fairseq_procsumm.criterions.ce_kl_bow import CeKlBow
from fairseq_procsumm.criterions.weighted_lr import WeightedLr
from fairseq_procsumm.data.tokenizers import BOS, EOS, PAD
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.models.esgs_bart import Lesson
from fairseq_procsumm.models.esgs_encoder import Selection
from fairseq_procsumm.modules.entity_selector import Candidates

TASK = SimpleNamespace(target_dictionary=None)
# Of tokens 0 to 4; token 4 is a word.
LOGITS = tensor([1 / 8, 1 / 16, 1 / 4, 1 / 16, 1 / 2]).log()


def test_alpha_weighs_the_left_half():
    halves = {"left": {"targets": tensor([[PAD, 4, BOS]])}, "right": {"targets": tensor([[EOS]])}}
    sample = {"net_input": {}, "teacher": halves, "ntokens": 3, "nsentences": 1}
    criterion = WeightedLr(TASK, alpha=0.25, label_smoothing=0.0)
    loss, size, logged = criterion(lambda teacher: (LOGITS.expand(2, 5), LOGITS[None]), sample)
    assert (logged["left_loss"], logged["right_loss"]) == pytest.approx((log(16), log(4)))
    assert (loss.item(), size) == pytest.approx((0.25 * log(16) + 0.75 * log(4), 3))
    with pytest.raises(InputError, match="--alpha"):
        WeightedLr(TASK, alpha=1.5, label_smoothing=0.0)


@pytest.mark.parametrize("kl_trains_posterior", [False, True])
def test_ce_kl_and_bow(kl_trains_posterior):
    posterior = tensor([0.5, 0.5], requires_grad=True)
    prior = tensor([0.2, 0.8], requires_grad=True)
    # Only the first of the two summaries has entities.
    selection = Selection(Candidates(torch.zeros(2, 1), tensor([0, 0]), 2), prior, posterior)
    lesson = Lesson(LOGITS.expand(5, 5), selection, LOGITS.expand(2, 5))
    teacher = {"targets": tensor([[4, 4, EOS], [4, EOS, PAD]])}
    sample = {"net_input": {}, "teacher": teacher, "ntokens": 5, "nsentences": 2}
    criterion = CeKlBow(TASK, 0.1, 0.01, 0.0, kl_trains_posterior, 0.0)
    loss, _, logged = criterion(SimpleNamespace(teach=lambda *_: lesson), sample)

    ce, kl, bow = 3 * log(2) + 2 * log(4), 3 * log(1.25), 2 * log(2)
    assert [logged[f"{n}_loss"] for n in ("ce", "kl", "bow")] == pytest.approx([ce, kl, bow])
    assert [logged[f"{n}_tokens"] for n in ("ce", "kl", "bow")] == [5, 3, 2]
    assert loss.item() == pytest.approx(ce + 0.1 * kl + 0.01 * bow)
    loss.backward()
    assert prior.grad.tolist() == pytest.approx([-0.3 * 0.5 / 0.2, -0.3 * 0.5 / 0.8])
    assert (posterior.grad is not None) == kl_trains_posterior


def test_the_naming_loss_asks_for_any_entity_of_the_summary():
    prior, posterior = tensor([0.1, 0.15, 0.75, 1.0]), tensor([0.25, 0.25, 0.5, 1.0])
    selection = Selection(Candidates(torch.zeros(4, 1), tensor([0, 0, 0, 1]), 2), prior, posterior)
    targets = tensor([[4, 4, EOS], [4, EOS, PAD]])
    teacher = {"targets": targets, "named": tensor([True, True, False, False])}
    sample = {"net_input": {}, "teacher": teacher, "ntokens": 5, "nsentences": 2}
    model = SimpleNamespace(teach=lambda *_: Lesson(LOGITS.expand(5, 5), selection, None))
    _, _, logged = CeKlBow(TASK, 0.0, 0.0, 1.0, False, 0.0)(model, sample)
    assert logged["naming_loss"] == pytest.approx(3 * (log(4) + log(2)) / 2)
    assert logged["naming_tokens"] == 3
