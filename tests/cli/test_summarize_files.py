import json
import subprocess
import sys

import pytest

from tests.support.commands import run
from tests.support.corpora import write_lines


@pytest.fixture
def model(step_esgs):
    return ["--model", str(step_esgs.checkpoint), "--tracker", "none"]


def test_a_bad_file_among_many_is_reported_and_the_rest_are_done(procsumm, model, tmp_path):
    write_lines(tmp_path / "a.md", ["1. Boil it."])
    write_lines(tmp_path / "b.md", ["No steps."])
    write_lines(tmp_path / "inner" / "c.txt", ["Pour it."])
    write_lines(tmp_path / ".hidden" / "d.txt", ["Hide it."])
    result = procsumm("summarize", tmp_path, "absent.md", *model, check=False)
    done = [f"==> {tmp_path}/a.md <==", "1. Boil it.", "", f"==> {tmp_path}/inner/c.txt <=="]
    assert (result.code, result.out.splitlines()) == (2, [*done, "1. Pour it."])
    first, second = result.err.splitlines()
    assert "b.md: no steps found" in first
    assert "absent.md: No such file" in second


def test_standard_input_gives_records_and_a_quiet_standard_error(model):
    text = "Fill the kettle with fresh water from the tap and switch it on."
    result = run("procsumm summarize --format json --nbest 3 --no-check", model, stdin=text)
    (step,) = json.loads(result.out)["steps"]
    written = [step["summary"], *step["alternatives"]]
    assert (result.err, step["text"]) == ("", text)
    assert 1 < len(set(written)) == len(written) <= 3


def test_max_words_bounds_the_summary(procsumm, model, tmp_path):
    file = write_lines(
        tmp_path / "a.txt", ["Fill the kettle with fresh water and switch it on now."]
    )
    written = procsumm("summarize", file, *model, "--max-words", 1, "--format", "json").out
    assert len(json.loads(written)["steps"][0]["summary"].split()) == 1


def test_only_markdown_is_summarized_in_place(procsumm, model, tmp_path):
    file = write_lines(tmp_path / "a.md", ["1. Boil it."])
    assert "also an input" in procsumm("summarize", file, *model, "-o", file, check=False).err
    procsumm("summarize", file, *model, "-o", file, "--format", "markdown")
    assert file.read_text() == "1. **Boil it.** Boil it.\n"
    assert "the device" in procsumm("summarize", file, *model, "--device", "abc", check=False).err


def test_help_and_bad_files_need_no_torch():
    code = (
        "import sys; from fairseq_procsumm.cli.main import main; "
        "assert main(['summarize', 'absent.md']) == 2; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
