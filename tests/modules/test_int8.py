import pytest
import torch

from fairseq_procsumm.modules.int8 import Int8Matrix
from fairseq_procsumm.modules.int8_lstm import Int8Lstm
from tests.support.marks import needs_int8

pytestmark = needs_int8


def test_the_largest_values_do_not_overflow():
    signs = torch.tensor([[1.0] * 64, [-1.0] * 64])
    product = Int8Matrix(3 * signs)(2 * signs, torch.tensor([0.5, 0.0]))
    torch.testing.assert_close(product, torch.tensor([[384.5, -384.0], [-383.5, 384.0]]))


@pytest.mark.parametrize("neighbours", [5, 67])  # the second is rounded up for the kernel
def test_a_row_does_not_depend_on_its_neighbours(neighbours):
    torch.manual_seed(0)
    matrix, row = Int8Matrix(torch.randn(24, 48)), torch.randn(1, 48)
    together = matrix(torch.cat([1000 * torch.randn(neighbours, 48), torch.zeros(1, 48), row]))
    assert torch.equal(together[-1:], matrix(row))
    assert not together[-2].any()


def test_the_product_and_its_gradient_are_close_to_exact():
    torch.manual_seed(0)
    weight, rows, upstream = torch.randn(24, 48), torch.randn(9, 48), torch.randn(9, 24)
    product = Int8Matrix(weight)(rows.requires_grad_())
    product.backward(upstream)
    for found, exact in ((product, rows @ weight.T), (rows.grad, upstream @ weight)):
        assert 0 < (found - exact).norm() < 0.02 * exact.norm()


@torch.no_grad()
def test_an_lstm_follows_torchs():
    torch.manual_seed(0)
    lstm, inputs = torch.nn.LSTM(16, 24, batch_first=True), torch.randn(3, 30, 16)
    lengths = torch.tensor([4, 30, 17])
    expected = lstm(inputs)[0] * (torch.arange(30) < lengths[:, None])[..., None]
    torch.testing.assert_close(Int8Lstm(lstm)(inputs, lengths), expected, atol=0.01, rtol=0)
