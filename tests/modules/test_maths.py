"""Against values worked out by hand."""

import math

import pytest
import torch
from torch import nn, tensor
from torch.testing import assert_close

from fairseq_procsumm.modules import segments
from fairseq_procsumm.modules.entity_selector import (
    Candidates,
    EntityAttention,
    kl_divergence,
    selected_entity,
)
from fairseq_procsumm.modules.graph_encoder import (
    Edges,
    Metapath,
    NodeAttention,
    SemanticAttention,
    StateAttention,
)
from fairseq_procsumm.modules.low_rank import LowRankLinear
from fairseq_procsumm.modules.recurrent import BiLstm

LOG3 = math.log(3)


def with_unit_weights(module):
    for name, weight in module.named_parameters():
        nn.init.constant_(weight, 0.0 if name.endswith("bias") else 1.0)
    return module


@pytest.fixture(params=["torch", *(["torch-scatter"] if segments.torch_scatter else [])])
def backend(request, monkeypatch):
    if request.param == "torch":
        monkeypatch.setattr(segments, "torch_scatter", None)


def test_segments(backend):
    scores, segment = tensor([[1000.0], [-7.0], [1000 + LOG3]]), tensor([2, 0, 2])
    weights = segments.segment_softmax(scores, segment, count=3)
    assert_close(weights, tensor([[0.25], [1.0], [0.75]]), atol=1e-4, rtol=0)
    values = tensor([[1.0], [5.0], [3.0]])
    assert segments.segment_sum(values, segment, count=3).tolist() == [[5], [0], [4]]
    assert segments.segment_mean(values, segment, count=3).tolist() == [[5], [0], [2]]
    assert segments.segment_softmax(scores[:0], segment[:0], count=3).shape == (0, 1)


def test_step_edges_are_weighted_by_both_steps():
    path = with_unit_weights(Metapath(1, NodeAttention(1, heads=1)))
    # Step 0 scores itself 1 * 1 and step 1 as 1 * (1 + ln 3): weights 1/4 and 3/4.
    result = path(tensor([[1.0], [1 + LOG3]]), Edges(tensor([0, 1]), tensor([0, 0])))
    assert_close(result, tensor([[1 + 0.75 * LOG3], [0.0]]))


def test_entity_edges_are_weighted_by_their_states():
    path = with_unit_weights(Metapath(1, StateAttention(1, heads=1)))
    nn.init.constant_(path.attention.mlp[2].weight, LOG3)
    # The scores are ln 3 * tanh(0) and ln 3 * tanh(40); the sum -1 then goes through ELU.
    edges = Edges(tensor([0, 1]), tensor([1, 1]), tensor([[0.0, 0.0], [20.0, 20.0]]))
    assert_close(path(tensor([[8.0], [-4.0]]), edges), tensor([[0.0], [math.exp(-1) - 1]]))


def test_semantic_attention_mixes_the_paths_for_each_step():
    mix = with_unit_weights(SemanticAttention(1))
    nn.init.constant_(mix.score[2].weight, LOG3)
    by_path = tensor([[[0.0], [40.0]], [[20.0], [20.0]]])
    assert_close(mix(by_path), tensor([[15.0], [30.0]]))


def test_selection_and_its_kl():
    candidates = Candidates(tensor([[0.0], [LOG3], [5.0]]), tensor([0, 0, 2]), rows=3)
    attention = with_unit_weights(EntityAttention(query_width=1, width=1, heads=1))
    prior = attention(torch.ones(3, 1), candidates)
    assert_close(prior, tensor([0.25, 0.75, 1.0]))
    assert_close(selected_entity(prior, candidates), tensor([[0.75 * LOG3], [0.0], [5.0]]))
    divergence = kl_divergence(tensor([1.0, 0.0, 1.0]), prior, candidates.row, rows=3)
    assert_close(divergence, tensor([math.log(4), 0.0, 0.0]))


def test_a_low_rank_update_starts_at_zero_and_merges():
    layer, inputs = with_unit_weights(LowRankLinear(2, 1)), tensor([[1.0, 2.0]])
    layer.add_low_rank(1)
    assert layer(inputs).item() == 3
    layer.down.data, layer.up.data = tensor([[1.0, -2.0]]), tensor([[0.5]])
    assert layer(inputs).item() == 3 + 2 * 0.5 * (1 - 4)
    layer.merge()
    assert (layer.weight.tolist(), layer(inputs).item()) == ([[2, -1]], 0)


def test_the_bilstm_equals_torchs_on_packed_rows():
    torch.manual_seed(0)
    ours, theirs = BiLstm(3, 4), nn.LSTM(3, 4, batch_first=True, bidirectional=True)
    backwards = {f"{name}_reverse": w for name, w in ours.backwards.state_dict().items()}
    theirs.load_state_dict({**ours.forwards.state_dict(), **backwards})
    inputs, lengths = torch.randn(3, 5, 3), tensor([5, 3, 1])
    packed, (final, _) = theirs(nn.utils.rnn.pack_padded_sequence(inputs, lengths, True))
    states, summary = ours(inputs, lengths)
    present = torch.arange(5) < lengths[:, None]
    assert_close(states[present], nn.utils.rnn.pad_packed_sequence(packed, True)[0][present])
    assert_close(summary, torch.cat(list(final), dim=-1))
