"""Write records as the line-aligned subword files that stock `fairseq-preprocess` reads."""

import argparse
from pathlib import Path

from fairseq_procsumm.data.tokenizers import SentencePieceTokenizer
from fairseq_procsumm.names import GLOBAL_VIEW, STEP_VIEW
from scripts.peers.extractive import pairs

_MOST_PIECES = 200  # of a text, as for the L/R LSTM


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=Path)
    parser.add_argument("prefix", type=Path, help="PREFIX.source and PREFIX.target are written")
    parser.add_argument("vocabulary", type=Path, help="learned from these records, if absent")
    parser.add_argument("--view", choices=[STEP_VIEW, GLOBAL_VIEW], default=GLOBAL_VIEW)
    parser.add_argument("--size", type=int, default=8000)
    arguments = parser.parse_args()
    if not arguments.vocabulary.exists():
        texts = (side for pair in pairs(arguments.records, arguments.view) for side in pair)
        learned = SentencePieceTokenizer.train(texts, kind="bpe", max_size=arguments.size)
        arguments.vocabulary.write_bytes(learned.serialized)
    tokenizer = SentencePieceTokenizer(arguments.vocabulary.read_bytes())
    for side, suffix in enumerate(("source", "target")):
        with Path(f"{arguments.prefix}.{suffix}").open("w", encoding="utf-8") as file:
            for pair in pairs(arguments.records, arguments.view):
                pieces = tokenizer.encode(pair[side])[:_MOST_PIECES]
                print(*(tokenizer.pieces[piece] for piece in pieces), file=file)


if __name__ == "__main__":
    main()
