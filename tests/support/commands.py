"""Runs installed commands, each in a process of its own.

The processes are forked from one that has imported fairseq but not the plugin, which saves
seconds a command and still leaves `--user-dir` to do its work.
"""

import copy
import gc
import json
import multiprocessing
import os
import sys
import tempfile
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from omegaconf.nodes import ValueNode

ROOT = Path(__file__).resolve().parents[2]
PLUGIN = ROOT / "fairseq_procsumm"
EXAMPLES = ROOT / "examples"

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "pytest",
        "fairseq",
        "torch._dynamo",
        "torch.utils.tensorboard",
        "rouge_score.rouge_scorer",
        "transformers.models.auto.modeling_auto",
        "transformers.models.auto.tokenization_auto",
        "transformers.models.bert.modeling_bert",
    ]
)


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def log(self):
        return self.out + self.err

    def lines(self, letter):
        """The text of fairseq's S-, T- or D- lines: a list for each id, in the order of the ids."""
        found = {}
        for line in self.out.split("\n"):
            if line.startswith(f"{letter}-"):
                name, *fields = line.split("\t", 2 if letter == "D" else 1)
                found.setdefault(int(name[2:]), []).append(fields[-1])
        return [found[sample] for sample in sorted(found)]

    @property
    def best(self):
        return [ranked[0] for ranked in self.lines("D")]

    def logged(self, tag):
        """The figures that `--log-format json` wrote under `tag`."""
        marker = f"| INFO | {tag} | "
        lines = (line for line in self.log.splitlines() if marker + "{" in line)
        return [json.loads(line.partition(marker)[2]) for line in lines]


def _copy_without_parent(node, result, memo):
    """omegaconf 2.0 copies a whole config through each value's parent, and then discards it."""
    vars(result).update(vars(node), _metadata=copy.deepcopy(node._metadata, memo))


def _child(words, folder):
    gc.freeze()
    ValueNode._deepcopy_impl = _copy_without_parent  # saves a third of a short command
    multiprocessing.set_start_method("fork", force=True)  # for loader workers
    for descriptor, name in enumerate(("in", "out", "err")):
        os.dup2(os.open(folder / name, os.O_RDWR | os.O_CREAT), descriptor)
    sys.stdin = os.fdopen(0, encoding="utf-8")
    sys.argv = words
    os.chdir(folder)
    (entry,) = metadata.entry_points(group="console_scripts", name=words[0])
    sys.exit(entry.load()())


def run(*parts, stdin="", check=True):
    """A string is split at spaces; a path or a number is one argument; a list is taken as it is."""
    words = []
    for part in parts:
        words += part.split() if isinstance(part, str) else part if type(part) is list else [part]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in").write_text(stdin, encoding="utf-8")
        process = _CONTEXT.Process(target=_child, args=(list(map(str, words)), folder))
        process.start()
        process.join()
        out, err = ((folder / name).read_text(encoding="utf-8") for name in ("out", "err"))
    assert not check or process.exitcode == 0, err[-3000:]
    return Result(process.exitcode, out, err)


def refusal(command, *parts, **options):
    """The last line that `command` writes as it fails."""
    result = command(*parts, **options, check=False)
    assert result.code != 0, result.out[-2000:]
    return result.err.strip().splitlines()[-1]
