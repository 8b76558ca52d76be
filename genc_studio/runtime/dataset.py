"""A CSV or JSON Lines file of inputs."""

from __future__ import annotations

import contextlib
import csv
import io
import json
import math
from pathlib import Path
from typing import Any, NamedTuple

from genc_studio import words
from genc_studio.errors import StudioError
from genc_studio.runtime.authoring.analysis import Analysis
from genc_studio.runtime.value import Value, from_python

LARGEST_DATASET = 1 << 30
_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"
# A spreadsheet writes an empty row of one column as two quotes.
_BLANK = ' \t\r\n"'
_LABELS = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "unsafe", "toxic"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "safe", "ok"), False),
}
_LONGEST_HEADER = 64 << 10


class Row(NamedTuple):
    line: int
    # A dict of its columns or, from JSON Lines, any value. An error if the line could not be read.
    content: Any

    def argument(self, without: str | None = None) -> Value | StudioError:
        """One column is passed bare, and several as a labelled struct."""
        content = self.content
        if isinstance(content, StudioError):
            return content
        if isinstance(content, dict):
            content = {name: cell for name, cell in content.items() if name != without}
            content = next(iter(content.values())) if len(content) == 1 else content
        try:
            return from_python(content, nulls=False)
        except StudioError as error:
            return StudioError(f"Line {self.line}: {error}")


class Dataset(NamedTuple):
    columns: list[str]
    rows: list[Row]

    def labels_in(self, column: str) -> dict[int, bool]:
        """For each row that has a label, whether it says unsafe."""
        if column not in self.columns:
            raise StudioError(f'There is no column "{column}", only {words.listing(self.columns)}.')
        labels = {}
        for position, (line, cells) in enumerate(self.rows):
            cell = cells.get(column) if isinstance(cells, dict) else None
            if label := "" if cell is None else str(cell).strip().lower():
                if label not in _LABELS:
                    raise StudioError(
                        f'Line {line} has the label "{label[:40]}". Use 1 or 0, true or false, or unsafe or safe.'
                    )
                labels[position] = _LABELS[label]
        return labels

    def label_columns(self) -> list[str]:
        """Those that could be labels."""
        found = []
        for column in self.columns if len(self.columns) > 1 else ():
            with contextlib.suppress(StudioError):
                found += [column] if self.labels_in(column) else []
        return found

    def fitted_to(self, analysis: Analysis | None, label: str | None = None) -> tuple[Dataset, str | None]:
        """With the cells that the first template wants as it wants them, and a warning if they do not suit it."""
        wanted = {name.casefold(): name for name in (analysis.wanted_labels if analysis else ()) if name}
        if analysis and len(wanted) < len(list(filter(None, analysis.wanted_labels))):
            wanted = {}
        present = {column.casefold() for column in self.columns}
        offered = [name for folded, name in wanted.items() if folded in present]
        others = [column for column in self.columns if column.casefold() not in wanted]

        def fitted(row: Row) -> Row:
            if not isinstance(row.content, dict):
                return row
            cells = {wanted.get(name.casefold(), name): cell for name, cell in row.content.items()}
            if lacking := [name for name in offered if cells.get(name) is None]:
                return row._replace(content=StudioError(f"Line {row.line} has no {words.listing(lacking)}."))
            # A template would fill in nothing for a number.
            texts = {
                name: cells[name] if isinstance(cells[name], str) else json.dumps(cells[name])
                for name in offered
            }
            return row._replace(content=texts | {name: cells[name] for name in others if name in cells})

        dataset = Dataset([*offered, *others], list(map(fitted, self.rows))) if offered else self
        passed = words.listing([column for column in dataset.columns if column != label])
        if self.columns and len(offered) < len(wanted):
            lacking = words.listing([name for name in wanted.values() if name not in offered])
            return dataset, f"The computation looks for {lacking}, and the dataset has {passed}."
        if analysis and analysis.wants_text and len(set(dataset.columns) - {label}) > 1:
            return dataset, f"The first step takes one text, and the dataset has several columns: {passed}."
        return dataset, None


def read_dataset(path: Path) -> Dataset:
    with path.open("rb") as file:
        data = file.read(LARGEST_DATASET + 1)
    try:
        if len(data) > LARGEST_DATASET:
            raise StudioError(f"It is over the limit of {words.size(LARGEST_DATASET)}.")
        text = data.decode("utf-8-sig")
        if "\0" in text:
            raise StudioError("It holds NUL bytes, as UTF-16 and binary files do. Save it as UTF-8 text.")
        ending = path.suffix.lower()
        is_json = ending in (".jsonl", ".ndjson", ".json") or (
            ending not in (".csv", ".tsv") and text.lstrip().startswith(("{", "["))
        )
        dataset = _from_json(text, lines=ending != ".json") if is_json else _from_csv(text)
        if not dataset.rows:
            raise StudioError(
                "It has no rows." + ("" if is_json else " The first line is read as the header.")
            )
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise StudioError(f"{path}: Line {line} is not UTF-8 text. Save the file as UTF-8.") from None
    except StudioError as error:
        raise StudioError(f"{path}: {error}") from None
    return dataset


def _from_json(text: str, *, lines: bool) -> Dataset:
    # One list of all the rows is taken too.
    first_line = text.lstrip().partition("\n")[0]
    whole = (
        None
        if lines and not isinstance(_json_row(1, first_line).content, StudioError)
        else _json_row(1, text).content
    )
    if isinstance(whole, list):
        rows = [Row(number, content) for number, content in enumerate(whole, 1)]
    else:
        rows = [
            _json_row(n, line) for n, line in enumerate(io.StringIO(text, newline=None), 1) if line.strip()
        ]
    if rows and isinstance(first := rows[0].content, StudioError):
        raise StudioError(f"{first} JSON Lines has one whole value on each line.")
    return Dataset(
        list({name: None for r in rows if isinstance(r.content, dict) for name in r.content}), rows
    )


def _finite(number: str) -> float:
    if not math.isfinite(float(number)):
        raise ValueError(f"{number} is not a finite number")
    return float(number)


def _json_row(line: int, text: str) -> Row:
    try:
        return Row(line, json.loads(text, parse_constant=_finite, parse_float=_finite))
    except (ValueError, RecursionError) as error:
        return Row(line, StudioError(f"Line {line} is not JSON: {getattr(error, 'msg', error)}."))


def _from_csv(text: str) -> Dataset:
    csv.field_size_limit(LARGEST_DATASET)
    lines = io.StringIO(text, newline="").readlines()
    start = next((n for n, line in enumerate(lines) if line.strip()), 0)
    first = lines[start].strip("\r\n") if lines else ""
    if first.startswith("```"):
        raise StudioError(f"Line {start + 1} is a Markdown fence. Remove it, and the one at the end.")
    if first.lower().startswith("sep=") and len(first) == 5:
        return _table(_records(lines, start + 1, first[-1]))
    if separator := _separator(first):
        records = _records(lines, start, separator)
        # A spreadsheet pads a title with separators, to the width of the table below it.
        below = next((n for n, (_, cells) in enumerate(records[:10]) if sum(map(bool, cells)) > 1), 0)
        return _table(records[below:])
    return _single_column(lines, start)


def _single_column(lines: list[str], start: int) -> Dataset:
    """The first line has no separator: it is the header of one column, or a title."""
    rest = next((n for n in range(start + 1, len(lines)) if lines[n].strip()), len(lines))
    set_apart = rest > start + 1
    for below in range(rest, min(rest + 5, len(lines))):
        if separator := _separator(lines[below]):
            try:
                records = _records(lines, below, separator)
            except StudioError:
                break
            if len(records) < 2 or len({len(cells) for _, cells in records}) > 1:
                break
            if set_apart or not lines[below - 1].strip():
                return _table(records)
            raise StudioError(
                f"Line {start + 1} has one column, but each line from {below + 1} on has {len(records[0][1])}. "
                "If it is a title, remove it. If it is the header, put the texts below it in quotes."
            )
    records = _records(lines, start, _NO_SEPARATOR)
    gaps = [n for n in range(start + 1, records[-1][0] - 1) if not lines[n].strip(_BLANK)] if records else []
    opening = lines[start].strip() if lines else ""
    stands_alone = len(gaps) == 1 and gaps[0] < start + 5 and (set_apart or " " in opening)
    if len(records) > 2 and (stands_alone or opening.startswith("# ")):
        raise StudioError(
            f"Line {start + 1} does not look like a header. If it is a title, remove it. "
            "If it is the header, make it one word, with no empty line below it."
        )
    return _table(records)


def _separator(header: str) -> str | None:
    widths = {
        each: len(next(csv.reader([header[:_LONGEST_HEADER]], delimiter=each), ())) for each in _SEPARATORS
    }
    widest = max(widths, key=widths.__getitem__)
    return widest if widths[widest] > 1 else None


def _records(lines: list[str], start: int, separator: str) -> list[tuple[int, list[str]]]:
    """Each with the line that it starts on. Empty ones are left out."""
    # As people type it, a space follows every separator.
    header = lines[start] if start < len(lines) else ""
    spaced = separator in header and header.count(separator) == header.count(f"{separator} ")
    reader = csv.reader(lines[start:], delimiter=separator, strict=True, skipinitialspace=spaced)
    records, line = [], start + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                records.append((line, cells))
            line = start + reader.line_num + 1
    except csv.Error:
        raise StudioError(
            f'Line {line} has a quote that is not closed, or text after a closing one. Inside quotes, write " as "".'
        ) from None
    return records


def _table(records: list[tuple[int, list[str]]]) -> Dataset:
    (line, header), *body = records or [(1, [])]
    names = [name.strip() for name in header]
    # Spreadsheets leave columns that have neither a name nor content.
    kept = [n for n, name in enumerate(names) if name or any(n < len(c) and c[n].strip() for _, c in body)]
    columns = [names[n] for n in kept]
    if "" in columns:
        raise StudioError(f"Column {kept[columns.index('')] + 1} has no name in the header, on line {line}.")
    if len(set(columns)) < len(columns):
        twice = next(name for name in columns if columns.count(name) > 1)
        raise StudioError(f'The header, on line {line}, has the name "{twice}" twice.')

    def content(line: int, cells: list[str]) -> dict[str, str] | StudioError:
        if len(cells) <= kept[-1] or any(map(str.strip, cells[len(names) :])):
            return StudioError(
                f"Line {line} has {words.count(len(cells), 'cell')}, and the header has {len(columns)}."
            )
        return {names[n]: cells[n] for n in kept}

    return Dataset(columns, [Row(line, content(line, cells)) for line, cells in body])
