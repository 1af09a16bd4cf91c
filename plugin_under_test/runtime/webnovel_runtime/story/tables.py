"""Read the bundled or the author's craft tables, in the CSV dialects that spreadsheets export."""

import csv
import io
import unicodedata
from pathlib import Path
from typing import NamedTuple

from webnovel_runtime.core.console import print_notice
from webnovel_runtime.core.errors import WebnovelError
from webnovel_runtime.core.files import read_text, resolve_path
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.core.plugin_paths import get_plugin_root
from webnovel_runtime.story.registry import COLUMN_ALIASES, CSV_CONFIG

_WORD_SEPARATOR = compile_lazily(r"[|｜、,，;；>＞\n]")
_SENTENCE_SEPARATOR = compile_lazily(r"[|｜\n]")


def fold_text(text: str) -> str:
    """Normalize `text` for comparison: NFKC and case folding."""
    return unicodedata.normalize("NFKC", text).casefold()


class CraftRow(NamedTuple):
    table: str
    line: int
    cells: dict[str, str]

    @property
    def id(self) -> str:
        return self.get_text("编号") or f"第{self.line}行"

    def get_text(self, column: str) -> str:
        return self.cells.get(column, "")

    def split_words(self, column: str) -> list[str]:
        return [word for part in _WORD_SEPARATOR.split(self.get_text(column)) if (word := part.strip())]

    def list_pitfalls(self) -> list[str]:
        cells = "\n".join(self.get_text(column) for column in CSV_CONFIG[self.table].pitfall_columns)
        return [text for part in _SENTENCE_SEPARATOR.split(cells) if (text := part.strip())]

    def get_output_cells(self) -> dict[str, str]:
        return {column: self.cells[column] for column in CSV_CONFIG[self.table].output_columns if self.get_text(column)}


class CraftTable(NamedTuple):
    columns: list[str]
    rows: list[CraftRow]


class TableLibrary:
    """A cache of the tables. A table in `csv_dir` overrides the bundled table of the same name."""

    def __init__(self, csv_dir: str | None = None) -> None:
        bundled_directory = get_plugin_root() / "references" / "csv"
        self.paths = {name: bundled_directory / spec.file_name for name, spec in CSV_CONFIG.items()}
        if csv_dir:
            self.paths |= _find_table_paths(resolve_path(csv_dir))
        self._tables: dict[str, CraftTable] = {}

    def load_table(self, name: str) -> CraftTable:
        if name not in self._tables:
            self._tables[name] = read_craft_table(name, self.paths[name])
        return self._tables[name]

    def load_rows(self, name: str) -> list[CraftRow]:
        return self.load_table(name).rows


def _find_table_paths(directory: Path) -> dict[str, Path]:
    if not directory.is_dir():
        raise WebnovelError(f"找不到文件夹：{directory}", "--csv-dir 要指向放表格的文件夹。", code="missing_file")
    files = sorted(path for path in directory.iterdir() if not path.name.startswith((".", "~$")))
    table_paths = {
        path.stem: path
        for suffix in (".txt", ".tsv", ".csv")
        for path in files
        if path.stem in CSV_CONFIG and path.suffix.lower() == suffix
    }
    for path in files:
        if path.stem in CSV_CONFIG and path.stem not in table_paths and path.suffix.lower() in (".xlsx", ".xls", ".et"):
            raise WebnovelError(f"{path} 还不是 CSV。", "在 Excel 或 WPS 里把它另存为 CSV。", code="bad_table")
    naming_hint = f"文件名须是这些之一：{'、'.join(spec.file_name for spec in CSV_CONFIG.values())}。"
    if not table_paths:
        raise WebnovelError(f"{directory} 里没有认得的表。", naming_hint, code="bad_table")
    if unknown := [path.name for path in files if path.suffix.lower() == ".csv" and path.stem not in CSV_CONFIG]:
        print_notice(f"没有用到 {'、'.join(unknown)}。{naming_hint}")
    return table_paths


def read_craft_table(name: str, path: Path) -> CraftTable:
    lines = io.StringIO(read_text(path)).readlines()
    start, delimiter, columns = _find_header(name, path, lines)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[CraftRow] = []
    line = start + 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells[len(columns) :]):
                raise _build_row_error(path, line, "格子比表头多，多半是文字里的分隔符没有加引号")
            if any(cells) and not ("编号" in cells and _normalize_column_names(cells) == columns):
                cells_by_column = {column: cell for column, cell in zip(columns, cells, strict=False) if column}
                rows.append(CraftRow(name, line, cells_by_column))
            line = start + reader.line_num + 1
    except csv.Error:
        raise _build_row_error(path, line, "引号没有配对，或有一格长得出奇") from None
    return CraftTable(columns, rows)


def _find_header(name: str, path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """Return the line number, delimiter and columns of the first line that has the required columns."""
    required = CSV_CONFIG[name].required_columns
    missing = list(required)
    for number, line in enumerate(lines):
        for delimiter in ",\t;" if any(column in line for column in required) else "":
            columns = _normalize_column_names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
            missing_in_line = [column for column in required if column not in columns]
            missing = min(missing, missing_in_line, key=len)
            if missing_in_line:
                continue
            if duplicate := next((column for column in columns if column and columns.count(column) > 1), None):
                raise _build_row_error(path, number + 1, f"有两列都叫“{duplicate}”")
            return number + 1, delimiter, columns
    raise WebnovelError(
        f"{path} 的表头缺少：{'、'.join(missing)}。",
        f"这张表至少要有这几列：{'、'.join(required)}。",
        code="bad_table",
    )


def _normalize_column_names(cells: list[str]) -> list[str]:
    names = ["".join(fold_text(cell).split()) for cell in cells]
    return [name if COLUMN_ALIASES.get(name) in names else COLUMN_ALIASES.get(name, name) for name in names]


def _build_row_error(path: Path, line: int, reason: str) -> WebnovelError:
    return WebnovelError(f"{path} 第 {line} 行读不通：{reason}。", "改好这一行，另存为 CSV 后重试。", code="bad_table")
