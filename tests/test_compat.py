"""The start-up hook makes stock fairseq run, and changes nothing else."""

import subprocess
import sys

import torch

from tests.support.commands import PLUGIN, run
from tests.support.corpora import example, write_lines
from tests.support.systems import load_weights


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_the_hook_and_the_command_line_import_nothing_heavy():
    code = """
import sys
assert "procsumm_fairseq_compat" in sys.modules
import fairseq_procsumm.cli.main
print(sorted({"torch", "fairseq", "hydra", "transformers", "numpy"} & set(sys.modules)))
"""
    assert python(code) == "[]"


def test_dataclasses_and_safe_loading_are_as_strict_as_before():
    code = """
import dataclasses, io, pickle, decimal
import hydra, fairseq, torch
assert dataclasses.make_dataclass("Own", ["field"]).__hash__ is None
file = io.BytesIO()
torch.save(decimal.Decimal(1), file)
try:
    torch.load(io.BytesIO(file.getvalue()))
except pickle.UnpicklingError:
    print("refused")
"""
    assert python(code) == "refused"


def test_a_stock_transformer_behaves_the_same_with_the_plugin(tmp_path):
    records = example("headlines", "valid")
    write_lines(tmp_path / "x.src", (record["text"] for record in records))
    write_lines(tmp_path / "x.tgt", (record["summary"] for record in records))
    splits = [w for split in ("train", "valid", "test") for w in (f"--{split}pref", tmp_path / "x")]
    run("fairseq-preprocess -s src -t tgt --destdir", tmp_path / "bin", splits)
    sizes = ("layers 1", "embed-dim 16", "ffn-embed-dim 16", "attention-heads 2")
    shape = " ".join(f"--{side}-{size}" for side in ("encoder", "decoder") for size in sizes)

    def outcome(name, *plugin):
        checkpoint = tmp_path / name / "checkpoint_last.pt"
        training = f"--arch transformer {shape} --optimizer adam --lr 0.01 --batch-size 8"
        common = [tmp_path / "bin", "--num-workers", 0, *plugin]
        run("fairseq-train", common, training, "--max-update 3 --save-dir", checkpoint.parent)
        result = run("fairseq-generate", common, "--max-len-b 5 --path", checkpoint)
        # fairseq never initialises `_float_tensor`; it only tracks a dtype.
        weights = {k: v for k, v in load_weights(checkpoint).items() if "_float_tensor" not in k}
        return weights, result.lines("H")

    stock, plugged = outcome("stock"), outcome("plugged", "--user-dir", PLUGIN)
    torch.testing.assert_close(plugged[0], stock[0], rtol=0, atol=0)
    assert plugged[1] == stock[1]
    assert len(stock[1]) == len(records)
