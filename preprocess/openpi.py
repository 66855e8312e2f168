"""Convert OpenPI (Tandon et al. 2020) or its cleaned form OpenPI-C (Wu et al. 2023).

A state also has an `attribute`. Answers that do not follow OpenPI's template are kept, as text,
in their step's `other_changes`.
"""

import html
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from fairseq_procsumm.cli.main import run_command
from fairseq_procsumm.errors import InputError, located
from fairseq_procsumm.records import Json, Procedure, read_json_lines
from fairseq_procsumm.text import one_line
from preprocess.splits import corpus_parser, first_present, write_splits

_STEMS = {"train": "train", "valid": "dev", "test": "test"}
_QUESTION = "Now, what happens?"
_NO_CHANGE = "there will be no change"
_TEMPLATE = re.compile(
    r"(?P<attribute>.+?) of (?P<entity>.+?) was (?P<before>.+?) before,? and "
    r"(?P<after>.+?) afterwards\.?"
)
_MAX_ANSWER_CHARACTERS = 300  # far past any real one, and keeps the template's search short


class Line(NamedTuple):
    page: str
    step: int
    text: str
    answers: list[Any]


def _line(value: Any) -> Line:
    try:
        page, step = value["id"].split("||") if isinstance(value["id"], str) else value["id"]
        text = value.get("question") or value.get("query") or ""
        return Line(page, int(step), one_line(text), list(value.get("answers", ())))
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"not in OpenPI's format ({error!r})") from None


def step_changes(answers: list[Any]) -> Json:
    states, others = [], []
    for answer in answers:
        if isinstance(answer, list) and len(answer) == 4:
            states.append(
                dict(zip(("entity", "attribute", "before", "after"), answer, strict=True))
            )
        elif not isinstance(answer, str):
            raise InputError("an answer is neither a sentence nor a list of four strings")
        elif len(answer) <= _MAX_ANSWER_CHARACTERS and (m := _TEMPLATE.fullmatch(one_line(answer))):
            states.append(m.groupdict())
        elif not answer.strip().lower().startswith(_NO_CHANGE):
            others.append(answer)
    return {"states": states, **({"other_changes": others} if others else {})}


def _new_words(question: str, earlier: str) -> str:
    """A question repeats the steps so far, though on one page not all of them."""
    words = question.split()
    repeated = takewhile(lambda pair: pair[0] == pair[1], zip(words, earlier.split(), strict=False))
    return " ".join(words[len(list(repeated)) :])


def procedures(questions: Path, answers: Path) -> Iterator[Procedure]:
    changes = {line[:2]: line.answers for line in read_json_lines(answers, _line)}
    pages: defaultdict[str, list[Line]] = defaultdict(list)
    for line in read_json_lines(questions, _line):
        pages[line.page].append(line)
    for page, lines in pages.items():
        steps, earlier = [], ""
        with located(f"{answers}, {page}"):
            for line in sorted(lines, key=lambda line: line.step):
                if line[:2] not in changes:
                    raise InputError(f"no answers for step {line.step}")
                text = line.text
                if text.endswith(_QUESTION):
                    so_far = text.removesuffix(_QUESTION)
                    text, earlier = _new_words(so_far, earlier), so_far
                steps.append({"text": text, **step_changes(changes[line[:2]])})
            name = unquote(html.unescape(page.partition("/")[2] or page)).replace("-", " ")
            record = Procedure.from_json({"id": page, "title": f"How to {name}", "steps": steps})
        yield record


def convert(folder: Path, destination: Path, *, test_answers: Path | None = None) -> None:
    splits = {}
    for split, stem in _STEMS.items():
        questions = first_present(folder, f"{stem}/id_question.jsonl", f"{stem}.jsonl")
        if questions is None:
            raise InputError(f"{folder} has neither {stem}/id_question.jsonl nor {stem}.jsonl")
        answers = first_present(folder, f"{stem}/id_answers.jsonl") or questions
        splits[split] = procedures(questions, answers)
    if test_answers is not None and questions is not None:
        splits = {"test": procedures(questions, test_answers)}
    write_splits(splits, destination)


def main() -> int:
    parser = corpus_parser(__doc__)
    parser.add_argument(
        "--test-answers",
        type=Path,
        help="convert only test, with a system's answers from this file",
    )
    return run_command("openpi", lambda: convert(**vars(parser.parse_args())))


if __name__ == "__main__":
    sys.exit(main())
