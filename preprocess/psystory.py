"""Convert PsyStory (Gao et al. 2022, on the stories and labels of Rashkin et al. 2018).

The released train file ends with the whole validation set, so stories that are in valid or test
are removed from train unless --keep-overlap is given.
"""

import sys
from collections import defaultdict
from itertools import zip_longest
from pathlib import Path
from typing import Any

from fairseq_procsumm.cli.main import run_command
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.records import Json, Procedure, read_json_lines
from preprocess.splits import corpus_parser, first_present, write_splits

_FILE_STEMS = {"train": ["train"], "valid": ["valid", "val", "dev"], "test": ["test"]}


def story(line: Any) -> Procedure:
    try:
        steps = [{"text": text, "states": _states(line, i)} for i, text in enumerate(line["text"])]
        # `title` holds an id, which must not reach the model as a title.
        fields = {"id": line["title"], "summary": line["summary"], "steps": steps}
    except KeyError as error:
        raise InputError(f"a story needs the field {error}") from None
    except (TypeError, ValueError) as error:
        raise InputError(f"not in PsyStory's format ({error})") from None
    return Procedure.from_json(fields)


def _states(line: Json, step: int) -> list[Json]:
    """`e_scb` and `e_sca` name an entity for each state, in an order of their own."""
    before, after = _by_entity(line["e_scb"], step), _by_entity(line["e_sca"], step)
    listed = [entity for index, entities in line["se_e"] if index == step for entity in entities]
    return [
        {"entity": entity, "before": was, "after": becomes}
        for entity in dict.fromkeys([*listed, *before, *after])
        for was, becomes in zip_longest(
            before.get(entity, [""]), after.get(entity, []), fillvalue=""
        )
    ]


def _by_entity(rows: list[Any], step: int) -> dict[str, list[str]]:
    found = defaultdict(list)
    for index, entities, states in rows:
        if index == step:
            for entity, state in zip(entities, states, strict=True):
                found[entity].append(state)
    return found


def convert(folder: Path, destination: Path, *, keep_overlap: bool = False) -> None:
    splits = {}
    for split, stems in _FILE_STEMS.items():
        names = [f"{stem}{suffix}" for stem in stems for suffix in (".jsonl", ".json")]
        if (path := first_present(folder, *names)) is None:
            raise InputError(f"{folder} has none of {', '.join(names)}")
        splits[split] = read_json_lines(path, story)
    write_splits(splits, destination, drop_overlap=not keep_overlap)


def main() -> int:
    parser = corpus_parser(__doc__)
    parser.add_argument("--keep-overlap", action="store_true", help="leave train as released")
    return run_command("psystory", lambda: convert(**vars(parser.parse_args())))


if __name__ == "__main__":
    sys.exit(main())
