"""Headlines from a plain BART under stock `fairseq-interactive --constraints`, one a line.

Other arguments go to that command. It gets token ids, each entity with the space before it, which
is the best case for its byte-level BPE.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from fairseq_procsumm.data.tokenizers import BOS, EOS, Tokenizer
from fairseq_procsumm.evaluation.generation_log import HYPOTHESIS, log_entries
from fairseq_procsumm.records import Article, read_records
from scripts.peers.conversion import STOCK_CHECKPOINT, merged, save_for_fairseq, stock_symbols


def stock_line(article: Article, tokenizer: Tokenizer) -> str:
    """The text as `guided_bart --max-guides 0` has learned to read it, and the constraints."""
    parts = [[BOS, EOS, *tokenizer.encode(article.text)]]
    parts += [tokenizer.encode(entity.text) for entity in article.entities or ()]
    return "\t".join(map(stock_symbols, parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("checkpoint", help="of guided_bart, trained with --max-guides 0")
    parser.add_argument("records", type=Path, help="with their entities")
    arguments, flags = parser.parse_known_args()
    model = merged(arguments.checkpoint)
    tokenizer = model.decoder.dictionary.tokenizer
    lines = [stock_line(each, tokenizer) for each in read_records(arguments.records, Article)]
    with tempfile.TemporaryDirectory() as folder:
        save_for_fairseq(model, Path(folder))
        del model
        command = ["fairseq-interactive", folder, "--path", f"{folder}/{STOCK_CHECKPOINT}"]
        command += "-s source -t target --constraints unordered --batch-size 32".split()
        command += ["--buffer-size", str(max(len(lines), 32)), *flags]
        log = subprocess.check_output(command, input="\n".join(lines) + "\n", text=True)
    for _, symbols in sorted(log_entries(log.splitlines(), HYPOTHESIS).items()):
        tokens = [int(symbol) for symbol in symbols.split() if symbol.isdecimal()]
        print(" ".join(tokenizer.decode(tokens).split()))


if __name__ == "__main__":
    main()
