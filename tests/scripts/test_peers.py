import numpy as np
import pytest
import torch
from fairseq.checkpoint_utils import load_model_ensemble_and_task

from fairseq_procsumm.data.tokenizers import BOS, EOS
from fairseq_procsumm.records import Article
from scripts.peers.constrained import stock_line
from scripts.peers.conversion import STOCK_CHECKPOINT, merged, save_for_fairseq
from scripts.peers.extractive import central_sentences, central_words, ranks


def test_pagerank_of_a_path():
    # end = 0.15 + 0.85 * middle / 2, and middle = 0.15 + 0.85 * 2 * end
    path = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], dtype=float)
    assert ranks(path) == pytest.approx([57 / 74, 54 / 37, 57 / 74])


def test_textrank_takes_what_is_central_and_keeps_its_order():
    text = "Wash the rice. Cook rice in salted water. Drain all water. Enjoy."
    assert central_sentences(text, 1) == "Cook rice in salted water."
    assert central_words("heavy rain hits Oslo as rain stops trains", 1) == "rain"
    assert central_sentences("", 2) == central_words("a", 2) == ""


def test_stock_fairseq_gets_the_same_model_and_input(guided_bart, tmp_path):
    model, article = merged(guided_bart.checkpoint), Article("Rain closed the port.")
    model.decoder.bart.logits_bias.data.zero_()  # as with low-rank weights
    save_for_fairseq(model, tmp_path)
    (stock,), _, task = load_model_ensemble_and_task([str(tmp_path / STOCK_CHECKPOINT)])
    source = task.source_dictionary.encode_line(stock_line(article, model.tokenizer)).long()[None]
    written = torch.tensor([[EOS, BOS, *model.tokenizer.encode("Rain")]])
    theirs = stock.eval()(source, torch.tensor([source.size(1)]), written)[0][0, 1:]
    ours = model(
        **model.batcher.sources([article.text]), teacher=model.batcher.teacher(["Rain"], [()])
    )
    torch.testing.assert_close(theirs, ours.right, atol=1e-3, rtol=0)
