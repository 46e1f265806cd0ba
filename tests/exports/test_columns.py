"""A column gives what its rows would give one at a time."""

from datetime import UTC, datetime

import numpy as np

from seasift.core.arrays import rounded
from seasift.core.spans import to_us
from seasift.derive.timed_windows import TimedWindows
from seasift.exports.columns import csv_cells, csv_lines, csv_text
from seasift.queries.columns import Repeated, cells_of, time_column
from seasift.schemas.deployments import DeploymentSettings

START = datetime(2024, 1, 1, tzinfo=UTC)


def test_csv_from_columns_is_that_from_rows():
    texts = ["=1+1", 'a,"b"', "", "two\nlines", "-5", "São", None]
    numbers = [3.0, -0.0, 0.0, 1e-5, 1e16, -2.5, None]
    mixed = [True, 1, 1.0, -1, None, "@x", "mean"]
    columns = [Repeated.of(texts), np.array(numbers, float), mixed, np.arange(7)]
    assert csv_lines(list(map(csv_cells, columns))) == csv_text(None, zip(texts, numbers, mixed, range(7), strict=True))


def test_times_have_one_form_in_lists_and_arrays():
    column = time_column(np.array([to_us(START), to_us(START) + 1500]))
    assert cells_of(column) == [START, START.replace(microsecond=1500)]
    assert csv_cells(column) == csv_cells(cells_of(column))
    assert csv_cells(column) == ["2024-01-01T00:00:00.000000Z", "2024-01-01T00:00:00.001500Z"]


def test_times_and_offsets_round_as_they_do_singly():
    samples = np.arange(10**8, 10**8 + 3000)  # at 96 kHz, one in twelve lies on half a microsecond
    options = {"first_sample": 0, "offset_s": 0, "file_start": START, "settings": DeploymentSettings()}
    windows = TimedWindows((samples, samples + 1), rate_hz=96_000, **options)
    assert windows.times_of(samples).tolist() == [to_us(windows.time_of(each)) for each in samples]
    assert rounded(samples / 96_000, 6).tolist() == [round(each / 96_000, 6) for each in samples.tolist()]
