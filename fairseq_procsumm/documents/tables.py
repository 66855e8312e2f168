"""Reads CSV and TSV files, by the columns that their header must have."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, repeat

from fairseq_procsumm.errors import InputError, located
from fairseq_procsumm.files import MAX_LINE_CHARACTERS
from fairseq_procsumm.records import Procedure, Step
from fairseq_procsumm.text import loose_key

Row = dict[str, str]

_DELIMITERS = ",\t;|"
_LINES_ABOVE_HEADER = 20
_PROCEDURE_COLUMNS = ("id", "title", "procedure")


def read_table(
    lines: Iterable[str], *, columns: Sequence[str] = ("text",)
) -> Iterator[tuple[int, Row]]:
    """Each row's first line and its cells, by lower-cased column name."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    lines = iter(lines)
    above, delimiter, names = _header(opening := list(islice(lines, _LINES_ABOVE_HEADER)), columns)
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f'line {above + 1}: two columns are named "{repeated}"')
    rest = (f"{line}\n" for line in chain(opening[above + 1 :], lines))
    reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        number = above + 2 + reader.line_num
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            raise InputError(f"line {number}: a quotation mark is out of place ({error})") from None
        if "".join(cells[len(names) :]).strip():
            raise InputError(
                f"line {number}: more cells than columns; quote a cell that has {delimiter!r}"
            )
        yield number, dict(zip(names, chain(cells, repeat("")), strict=False))


def filled(row: Row) -> Row:
    return {name: cell.strip() for name, cell in row.items() if cell.strip()}


def _header(lines: list[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [cell.strip().lower() or f"column {n}" for n, cell in enumerate(cells, 1)]
            if set(names) >= set(columns):
                # With one column, a comma can only be part of the text.
                return index, delimiter if len(names) > 1 else "\x1f", names
    wanted = ", ".join(f'"{name}"' for name in columns)
    raise InputError(f"no header with {wanted} in the first {_LINES_ABOVE_HEADER} lines")


def table_procedures(lines: Iterable[str]) -> Iterator[Procedure]:
    """A row is a step. A new `title`, `procedure` or shared `id` starts a procedure."""
    rows = [(number, cells) for number, row in read_table(lines) if (cells := filled(row))]
    ids = [row.get("id") for _, row in rows]
    columns = _PROCEDURE_COLUMNS[len(set(ids)) == len(ids) :]  # distinct ids are the steps' own
    current: Row = {}
    keyed = []
    for number, row in rows:
        own = {name: row.pop(name) for name in columns if name in row}
        if any(loose_key(cell) != loose_key(current.get(name, "")) for name, cell in own.items()):
            current = own  # an empty cell means "as above"
        with located(f"line {number}"):
            fields = {name.replace("states", "states column"): cell for name, cell in row.items()}
            keyed.append((current, Step.from_json(fields).to_json()))
    for key, steps in groupby(keyed, key=lambda pair: pair[0]):
        title = {"title": key.get("procedure")}
        yield Procedure.from_json({**title, **key, "steps": [step for _, step in steps]})
