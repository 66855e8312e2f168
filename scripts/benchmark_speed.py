"""Time our summarizers and their peers in turn, on the same inputs, weights, threads and search.

Run `python -m scripts.benchmark_speed` from the checkout, on a quiet machine. Each option adds its
comparisons; CTranslate2 joins if it is installed. Every round takes fresh inputs, so nothing that
an engine remembers is timed twice. OMP_NUM_THREADS sets the threads of all.
"""

import argparse
import json
import logging
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from tabulate import tabulate

from fairseq_procsumm.data.article_rows import ArticleRow
from fairseq_procsumm.records import Article, Procedure, json_line, read_json_lines
from fairseq_procsumm.tracking.states import step_batches
from scripts.peers import engines

_GIGABYTE = 1e9 if sys.platform == "darwin" else 1e9 / 1024  # in the unit of ru_maxrss
_loaded: list[engines.Engine] = []  # in each engine's own process


class Timing(NamedTuple):
    rate: float
    words: float | None = None
    peak: float | None = None


def _process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"))


def _convert(work: Path, *, headlines: bool) -> None:
    logging.disable(logging.INFO)
    from scripts.peers import conversion

    model = conversion.merged("esgs-step")
    conversion.save_for_fairseq(model, work / "fairseq")
    conversion.save_for_transformers(model, work / "transformers")
    if find_spec("ctranslate2"):
        conversion.save_for_ctranslate2(work / "transformers", work / "ctranslate2")
    if headlines:
        conversion.save_for_fairseq(conversion.merged("guided-bart"), work / "fairseq-headlines")


def _load(make: Callable[[Path], engines.Engine], work: Path, warm_up: list[Any]) -> None:
    logging.disable(logging.WARNING)
    _loaded.append(make(work))
    _loaded[0](warm_up)


def _time(records: list[Any]) -> Timing:
    started = time.perf_counter()
    outputs = _loaded[0](records)
    rate = len(outputs) / (time.perf_counter() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _GIGABYTE
    return Timing(rate, statistics.mean(len(each.split()) for each in outputs), peak)


def _by_engine(names: Iterable[str], rounds: list[list[Timing]]) -> dict[str, list[Timing]]:
    return dict(zip(names, map(list, zip(*rounds, strict=True)), strict=True))


def race(
    makers: dict[str, Any], work: Path, rounds: Sequence[list[Any]]
) -> dict[str, list[Timing]]:
    """The first of `rounds` only warms up."""
    with ExitStack() as stack:
        processes = {name: stack.enter_context(_process()) for name in makers}
        for name, process in processes.items():
            process.submit(_load, makers[name], work, rounds[0][:2]).result()
        timings = [
            [p.submit(_time, each).result() for p in processes.values()] for each in rounds[1:]
        ]
    return _by_engine(makers, timings)


def report(title: str, timings: dict[str, list[Timing]]) -> None:
    """Ratios are to the first engine, round by round."""

    def spread(values: list[float]) -> str:
        return f"{statistics.median(values):.3g} ({min(values):.3g} to {max(values):.3g})"

    first = next(iter(timings.values()))
    rows = [
        (
            name,
            spread([each.rate for each in own]),
            spread([each.rate / base.rate for each, base in zip(own, first, strict=True)]),
            own[0].words and statistics.mean(each.words or 0 for each in own),
            own[-1].peak,
        )
        for name, own in timings.items()
    ]
    headers = (title, "A second", "Ratio", "Words", "Peak GB")
    print(tabulate(rows, headers, "github", floatfmt=".1f"), end="\n\n", flush=True)


def _cold(command: list[str]) -> Timing:
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return Timing(1 / (time.perf_counter() - started), None, usage.ru_maxrss / _GIGABYTE)


def compare_procedures(path: Path, work: Path, *, rounds: int, size: int) -> None:
    procedures = list(read_json_lines(path, lambda line: Procedure.from_json(line["record"])))
    makers: dict[str, Any] = {
        "stock fairseq, fp32": engines.fairseq_bart,
        "transformers, fp32": engines.transformers_bart,
    }
    for precision in ("float32", "int8") if find_spec("ctranslate2") else ():
        makers[f"CTranslate2, {precision}"] = partial(engines.ctranslate2_bart, precision=precision)
    makers["ESGS, `--exact`"] = partial(engines.esgs, exact=True)
    makers["ESGS"] = engines.esgs
    makers["ESGS from bare steps"] = partial(engines.esgs, bare=True)
    report("Steps", race(makers, work, list(islice(step_batches(procedures, size), rounds + 1))))

    steps = next([step.text for step in each.steps] for each in procedures if len(each.steps) == 8)
    (document := work / "document.jsonl").write_text(json_line({"steps": steps}), encoding="utf-8")
    minimal = [sys.executable, "-m", "scripts.peers.minimal_transformers"]
    commands = {
        "transformers, fp32": [*minimal, str(work / "transformers"), *steps],
        "`procsumm summarize`": ["procsumm", "summarize", "--device", "cpu", str(document)],
    }
    timings = [[_cold(command) for command in commands.values()] for _ in range(rounds)]
    report("Cold starts", _by_engine(commands, timings))


def _guided(path: Path, entities: int, *, rounds: int, size: int) -> list[list[Article]]:
    rows = read_json_lines(path, ArticleRow.from_json)
    articles: Iterator[Article] = (
        replace(row.article, entities=row.source_entities(top=entities))
        for row in rows
        if len(row.source_entities(top=entities)) == entities
    )
    return [list(islice(articles, size)) for _ in range(rounds + 1)]


def compare_training(data: Path, flags: list[str], *, rounds: int) -> None:
    """In a round both systems meet the same batches: two to warm up, and eight that count."""
    plugin = subprocess.check_output(["procsumm", "user-dir"], text=True).strip()
    command = ["fairseq-train", str(data), "--user-dir", plugin, *flags]
    command += (
        "--task procedural_summarization --arch esgs_bart --criterion ce_kl_bow --optimizer adam "
        "--lr 5e-4 --batch-size 16 --cpu --num-workers 0 --no-save --disable-validation "
        "--log-format json --log-interval 2 --max-update 10"
    ).split()

    def timing(*more: str) -> Timing:
        log = subprocess.check_output([*command, *more], text=True, stderr=subprocess.STDOUT)
        lines = list(map(json.loads, re.findall(r"\| train_inner \| (.*)", log)[1:]))
        seconds = sum(float(n["wpb"]) / float(n["wps"]) for n in lines)  # `ups` has too few digits
        return Timing(sum(float(n["bsz"]) for n in lines) / seconds)

    systems = {"plain BART": ["--plain-bart"], "ESGS": []}
    timings = [[timing(*own, f"--seed={n + 1}") for own in systems.values()] for n in range(rounds)]
    report("Training steps", _by_engine(systems, timings))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--procedures", type=Path, metavar="SPLIT", help="a prepared SPLIT.jsonl, with states")
    add("--headlines", type=Path, metavar="SPLIT", help="a prepared SPLIT.jsonl of cased news")
    add(
        "--lstms",
        type=Path,
        nargs=3,
        metavar=("SPLIT", "CHECKPOINT", "STOCK"),
        help="a prepared SPLIT.jsonl, an lr_lstm, and the folder of stock_lstm.sh",
    )
    add("--training", type=Path, metavar="DATA", help="a prepared folder of procedures")
    add("--cpu-int8", action="store_true", help="for both sides of --training")
    add("--rounds", type=int, default=3)
    add("--size", type=int, default=128, help="inputs in a round; three times that for LSTMs")
    arguments = parser.parse_args()
    rounds, size = arguments.rounds, arguments.size
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        if arguments.procedures or arguments.headlines:
            with _process() as process:
                process.submit(_convert, work, headlines=bool(arguments.headlines)).result()
        if arguments.procedures:
            compare_procedures(arguments.procedures, work, rounds=rounds, size=size)
        if arguments.headlines:
            makers: dict[str, Any] = {"stock `--constraints`": engines.fairseq_constraints}
            makers["guided BART"] = engines.headline_writer
            inputs = _guided(arguments.headlines, 2, rounds=rounds, size=size)
            report("Headlines with two entities", race(makers, work, inputs))
        if arguments.lstms:
            split, checkpoint, stock = arguments.lstms
            makers = {"stock fairseq's LSTM": partial(engines.fairseq_lstm, folder=stock)}
            makers["L/R LSTM"] = partial(engines.headline_writer, lstm=checkpoint)
            inputs = _guided(split, 1, rounds=rounds, size=3 * size)
            report("Headlines with one entity", race(makers, work, inputs))
    if arguments.training:
        compare_training(arguments.training, ["--cpu-int8"] * arguments.cpu_int8, rounds=rounds)


if __name__ == "__main__":
    main()
