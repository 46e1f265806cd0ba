"""Tables fit a terminal and lose nothing there; in a pipe each row stays one line."""

import io
import random
import re
import sys

import pytest
from rich.cells import cell_len

from seasift_cli.output import print_table

COLUMNS = ["site", "file", "start", "state", "tonal_detected_s", "clicks_detected_s", "flags", "problem"]
PROBLEM = "it is not WAV, FLAC or AIFF audio: its header is missing or damaged, so [red] copy it from the card again"
ROWS = [
    ["Tolsta", "67416073.190301000000.wav", "2019-03-01T00:00:00Z", "done", 12.5, 300, None, None],
    ["Tolsta", "67416073.190301010000.wav", "2019-03-01T01:00:00Z", "failed", None, None, None, PROBLEM],
    ["Tolsta", "67416073.190301020000.wav", "2019-03-01T02:00:00Z", "done", 0, 6],
]


@pytest.fixture
def shown(monkeypatch):
    def show(columns, rows, width, terminal=True):
        stream = io.StringIO()
        stream.isatty = lambda: terminal
        with monkeypatch.context() as patch:
            patch.setenv("COLUMNS", str(width))
            patch.setattr(sys, "stdout", stream)
            print_table(columns, rows)
        return [line.rstrip() for line in re.sub(r"\x1b\[[0-9;]*m", "", stream.getvalue()).splitlines()]

    return show


def test_a_pipe_and_a_wide_terminal_get_one_line_for_each_row(shown):
    piped = shown(COLUMNS, ROWS, 80, terminal=False)
    assert len(piped) == 5 and piped[0].split() == COLUMNS and piped[3].endswith(PROBLEM)
    assert shown(COLUMNS, ROWS, 300) == piped


def test_a_narrow_terminal_says_once_what_all_rows_share_and_names_the_row_in_each_block(shown):
    lines = shown(COLUMNS, ROWS, 80)
    assert lines[:2] == ["In every row below: site=Tolsta", "Empty in every row below: flags"]
    cells = [line.split() for line in lines]
    assert ["67416073.190301000000.wav", "2019-03-01T00:00:00Z", "done", "12.5", "300"] in cells
    last_block = " ".join(" ".join(lines).rsplit("─", 1)[1].split())
    assert last_block == f"67416073.190301010000.wav {PROBLEM}"


def test_one_row_is_a_list_of_its_fields(shown):
    lines = shown(COLUMNS, ROWS[:1], 80)
    assert [line.split()[0] for line in lines] == COLUMNS and lines[4].split() == ["tonal_detected_s", "12.5"]


def test_rows_that_their_first_columns_cannot_tell_apart_are_numbered(shown):
    lines = shown(["a", "b"], [["x" * 30, "p" * 30], ["y" * 30, "q" * 30]], 40)
    assert [line.split() for line in lines if line[:1] == "2"] == [["2", "y" * 30], ["2", "q" * 30]]


def test_no_rows_and_equal_rows_are_told_apart(shown):
    assert shown(COLUMNS, [], 40) == ["No rows."]
    assert shown(COLUMNS, ROWS[:1] * 3, 80)[-3:] == ["Tolsta"] * 3


@pytest.mark.parametrize("width", [40, 80, 120])
def test_any_table_fits_and_keeps_every_character(shown, width):
    rng = random.Random(width)
    for _ in range(15):
        n_columns, n_rows = rng.randint(2, 12), rng.randint(1, 4)
        letters = iter(map(chr, range(0x4E00, 0x4F00)))  # each two cells wide, and each in one cell of the table
        rows = [[next(letters) * rng.choice([1, 3, 10, 70]) for _ in range(n_columns)] for _ in range(n_rows)]
        lines = shown([f"minutes_listened_{at}" for at in range(n_columns)], rows, width)
        text = "".join(lines)
        assert max(map(cell_len, lines)) <= width and "…" not in text
        assert [cell for row in rows for cell in row if text.count(cell[0]) < len(cell)] == []
