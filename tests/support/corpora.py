"""Small inputs for the tests."""

import io
import json
from contextlib import redirect_stdout

from fairseq_procsumm.cli.main import main
from tests.support.commands import EXAMPLES

PROCEDURES, HEADLINES = "procedural_summarization", "entity_guided_summ"


def example(kind, split):
    lines = (EXAMPLES / kind / f"{split}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def write_json_lines(path, records):
    return write_lines(path, (json.dumps(record, ensure_ascii=False) for record in records))


def prepare(task, folder, *flags, **splits):
    """Run `procsumm prepare` on lists of records; return the prepared folder."""
    files = []
    for name, records in splits.items():
        files += [f"--{name}", write_json_lines(folder / f"{name}.jsonl", records)]
    arguments = ["prepare", "--task", task, "--destdir", folder / "data", *files, *flags]
    with redirect_stdout(io.StringIO()):
        assert main(list(map(str, arguments))) == 0
    return folder / "data"


def step(text, *entities):
    """Each entity is "name", or "name before after"."""
    fields = ("entity", "before", "after")
    states = [dict(zip(fields, entity.split(), strict=False)) for entity in entities]
    return {"text": text, "states": states}
