"""Detects tables. A stack is a vertical run of lines; adjacent stacks form a row, and consecutive rows a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from qa4ie.converters.pdf.lines import NUMBERING, Line
from qa4ie.converters.pdf.wrapping import WrapAnalyzer

_MAX_CELL_LINES = 12  # a taller stack is a column of prose
_MAX_ROW_DISTANCE = 4  # lines

Stack = list[Line]


@dataclass(frozen=True)
class Table:
    rows: list[list[Stack]]  # an empty stack is an empty cell


def split_tables_and_prose(lines: Sequence[Line], wrap_analyzer: WrapAnalyzer) -> Iterator[Table | list[Line]]:
    """Yield tables and the runs of prose lines between them, in order."""
    prose: list[Line] = []
    for rows in _group_row_runs(_group_rows(_group_stacks(lines, wrap_analyzer))):
        # Require two rows on one page; otherwise each page of a two-column text would be a row.
        if len(rows) > len({row[0][0].page for row in rows}):
            yield prose
            yield _align_columns(rows)
            prose = []
        else:
            prose += (line for row in rows for stack in row for line in stack)
    yield prose


def _group_stacks(lines: Sequence[Line], wrap_analyzer: WrapAnalyzer) -> list[Stack]:
    stacks: list[Stack] = []
    for line in lines:
        if stacks and wrap_analyzer.is_next_line(stacks[-1][-1], line):
            stacks[-1].append(line)
        else:
            stacks.append([line])
    return stacks


def _group_rows(stacks: list[Stack]) -> list[list[Stack]]:
    rows: list[list[Stack]] = []
    for stack in stacks:
        if rows and _is_beside(rows[-1][-1], stack):
            rows[-1].append(stack)
        else:
            rows.append([stack])
    return rows


def _is_beside(current: Stack, other: Stack) -> bool:
    return (
        current[0].page == other[0].page
        and max(len(current), len(other)) <= _MAX_CELL_LINES
        and _get_horizontal_extent(current)[1] < _get_horizontal_extent(other)[0]
        and other[0].bottom - other[0].height < current[-1].bottom
        and current[0].bottom - current[0].height < other[-1].bottom
    )


def _group_row_runs(rows: list[list[Stack]]) -> list[list[list[Stack]]]:
    runs: list[list[list[Stack]]] = []
    for row, following in zip(rows, [*rows[1:], []], strict=False):
        is_in_table = bool(runs) and _has_cells(runs[-1][0]) and _is_close(runs[-1][-1], row)
        if is_in_table and (_has_cells(row) or _is_single_cell_row(row, runs[-1][0], following)):
            runs[-1].append(row)
        else:
            runs.append([row])
    return runs


def _has_cells(row: list[Stack]) -> bool:
    """Return whether `row` has cells, as opposed to a numbered list item or a justified line with equal gaps."""
    gaps = [(other[0].left - current[-1].right) / other[0].height for current, other in pairwise(row)]
    is_justified = len(gaps) > 1 and max(gaps) < min(min(gaps) + 0.1, 3)
    return len(gaps) > bool(NUMBERING.fullmatch(row[0][0].text)) and not is_justified


def _is_single_cell_row(row: list[Stack], header: list[Stack], following: list[Stack]) -> bool:
    """Return whether `row` is a single cell, as after a page break: it fits one column and the table continues."""
    left, right = _get_horizontal_extent([line for stack in row for line in stack])
    overlap_count = sum(left < end and start < right for start, end in map(_get_horizontal_extent, header))
    table_continues = (
        bool(following) and _has_cells(following) and _is_close(row, following) and not following[-1][0].is_bold
    )
    return overlap_count <= 1 and table_continues and not row[0][0].is_bold


def _is_close(row: list[Stack], following: list[Stack]) -> bool:
    last = max((stack[-1] for stack in row), key=lambda line: line.bottom)
    first = min((stack[0] for stack in following), key=lambda line: line.bottom)
    return first.page != last.page or last.get_line_distance(first) < _MAX_ROW_DISTANCE


def _align_columns(rows: list[list[Stack]]) -> Table:
    """Assign the stacks of incomplete rows to the columns of the complete rows that they overlap most."""
    column_count = max(map(len, rows))
    complete_rows = [row for row in rows if len(row) == column_count]
    columns = [
        _get_horizontal_extent([line for stack in stacks for line in stack])
        for stacks in zip(*complete_rows, strict=True)
    ]

    def assign_columns(row: list[Stack]) -> list[Stack]:
        cells: list[Stack] = [[] for _ in columns]
        for stack in row:
            left, right = _get_horizontal_extent(stack)
            overlaps = [min(right, end) - max(left, start) for start, end in columns]
            cells[overlaps.index(max(overlaps))] += stack
        return cells

    return Table([row if len(row) == column_count else assign_columns(row) for row in rows])


def _get_horizontal_extent(lines: Stack) -> tuple[float, float]:
    return min(line.left for line in lines), max(line.right for line in lines)
