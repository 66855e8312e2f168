import json
import os
import shutil

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import save_file

from fairseq_procsumm import ProcedureSummarizer
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.records import Procedure
from tests.support.commands import refusal
from tests.support.corpora import example, write_json_lines
from tests.support.marks import FAST
from tests.support.systems import load_weights

RECORDS = example("procedures", "train")[:3]


@pytest.fixture
def export(procsumm, tmp_path):
    def call(system, *flags):
        procsumm("export", system.checkpoint, tmp_path / "model.safetensors", *flags)
        return tmp_path / "model.safetensors"

    return call


@pytest.fixture
def summarize(procsumm, tmp_path):
    def call(model, *flags, records=RECORDS, **options):
        file = write_json_lines(tmp_path / "in.jsonl", records)
        return procsumm("summarize", file, "--model", model, *flags, **options)

    return call


@pytest.mark.parametrize("name", ["step_esgs", "global_esgs"])
def test_every_route_gives_fairseqs_summaries(request, name, export, summarize):
    system = request.getfixturevalue(name)
    expected = system.generate("--beam 4 --max-len-b 200 --check-summaries", FAST).best
    for model in (system.checkpoint, export(system, "--precision", "fp32")):
        written = list(map(json.loads, summarize(model, "--format", "json").out.splitlines()))
        holders = (
            [step for each in written for step in each["steps"]] if "step" in name else written
        )
        assert [holder["summary"] for holder in holders] == expected
        assert [each["steps"][0]["states"] for each in written] == [
            each["steps"][0]["states"] for each in RECORDS
        ]
    summarizer = ProcedureSummarizer.load(system.checkpoint)
    assert summarizer(Procedure.from_json(RECORDS[1])).to_json() == written[1]


def test_the_outline_of_a_half_precision_export(step_esgs, export, summarize):
    outline = summarize(export(step_esgs), "--beam", 1, "--no-check", records=RECORDS[:1] * 2).out
    lines = [f"{n}. {step['summary']}" for n, step in enumerate(RECORDS[0]["steps"], 1)]
    assert outline.splitlines() == ["Brew black tea", *lines, "", "Brew black tea", *lines]


def test_bare_steps_from_python(step_esgs, tracker, caplog):
    summarizer = ProcedureSummarizer.load(step_esgs.checkpoint, beam=1, tracker=tracker)
    first = RECORDS[0]["steps"][0]
    one = summarizer([first["text"], "Boil it.", "Stir. " * 500])
    assert one.steps[0].selected_entity in {state["entity"] for state in first["states"]}
    assert one.steps[1].summary == "Boil it."
    assert summarizer([["Wait."], [step.text for step in one.steps]])[1] == one
    assert "1 input steps are cut" in caplog.text
    with pytest.raises(InputError, match="list of steps"):
        summarizer("Boil it.")


def test_an_export_carries_its_decoding_options(global_esgs, export, summarize):
    flags = ("--min-len", 4, "--max-len-b", 4)
    written = summarize(export(global_esgs, "--precision", "fp32", *flags), "--format", "json").out
    records = list(map(json.loads, written.splitlines()))
    expected = global_esgs.generate("--beam 4 --check-summaries", FAST, *flags).best
    assert [each["summary"] for each in records] == expected
    assert all("it is cut off" in each["doubts"] for each in records)


def test_a_model_of_one_view_starts_the_other(global_esgs, tmp_path):
    flags = f"--arch esgs_bart --criterion ce_kl_bow --init-model {global_esgs.checkpoint}"
    by_step = global_esgs.with_flags(flags).trained(
        tmp_path, 1, "--view step --batch-size 8 --lr 0"
    )
    assert ProcedureSummarizer.load(by_step.checkpoint).view == "step"


def test_an_export_is_small_and_finds_its_moved_base(
    global_esgs, export, summarize, bart, tmp_path
):
    shutil.copytree(bart, tmp_path / "base")
    model = export(global_esgs, "--bart", tmp_path / "base")
    assert model.stat().st_size < global_esgs.checkpoint.stat().st_size / 4
    before = summarize(model).out
    shutil.rmtree(tmp_path / "base")
    assert "cannot load" in summarize(model, check=False).err
    assert summarize(model, "--bart", bart).out == before


def test_training_starts_from_an_export_and_outlives_it(global_esgs, export, tmp_path):
    model = export(global_esgs, "--precision", "fp32")
    system = global_esgs.with_flags(f"--arch esgs_bart --criterion ce_kl_bow --init-model {model}")
    flags = "--batch-size 8 --lr 0"
    assert "--low-rank 16, not 4" in refusal(
        system.saving_to(tmp_path).train, flags, "--low-rank 4"
    )
    again = system.trained(tmp_path / "again", 1, flags)
    torch.testing.assert_close(load_weights(again.checkpoint), load_weights(global_esgs.checkpoint))
    model.unlink()
    assert again.generate().best == global_esgs.generate().best


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_files_that_are_no_model(global_esgs, trained_lstm, export, summarize, tmp_path):
    model = export(global_esgs)
    (tmp_path / "cut").write_bytes(model.read_bytes()[:-9])
    (tmp_path / "cut.pt").write_bytes(global_esgs.checkpoint.read_bytes()[:-900])
    torch.save(Trap(tmp_path / "sprung"), tmp_path / "trap.pt")
    with safe_open(model, "pt") as file:
        header, weights = json.loads(file.metadata()["fairseq_procsumm"]), file.get_tensors()
    changes = {
        "later": {"format_version": 2},
        "typed": {"options": {**header["options"], "graph_dim": "wide"}},
        "shaped": {"options": {**header["options"], "graph_dim": 8}},
    }
    for name, change in changes.items():
        save_file(weights, tmp_path / name, {"fairseq_procsumm": json.dumps(header | change)})
    causes = {
        "absent": "no such file",
        "cut": "not a whole",
        "cut.pt": "not a whole",
        "trap.pt": "without running code",
        "later": "format 2; upgrade",
        "typed": "graph_dim is damaged",
        "shaped": "do not fit",
        trained_lstm.checkpoint: "holds lr_lstm",
    }
    for name, cause in causes.items():
        result = summarize(tmp_path / name, check=False)
        assert (result.code, cause in result.err) == (2, True), result.err
    assert not (tmp_path / "sprung").exists()
    assert "--view global, not step" in summarize(model, "--view", "step", check=False).err
