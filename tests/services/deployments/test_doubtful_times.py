"""Files whose times the rest of their deployment puts in doubt."""

from datetime import UTC, datetime

from tests.support.audio_files import write_audiomoth
from tests.support.housekeeping import assert_like_a_fresh_run, name
from tests.support.scenes import samples_of, scene

RATE_HZ = 48_000


def test_pieces_that_keep_one_header_are_stopped_until_their_names_win(bench):
    for hour in range(3):
        samples = samples_of(bench.root, 9, ("tonal", 3, 3), seed=hour)
        write_audiomoth(bench.folder / name(hour), samples, RATE_HZ, datetime(2024, 1, 1, tzinfo=UTC))
    assert "times_from" in bench.run()["problem"]
    assert bench.detections() == []
    bench.change(times_from="names")
    assert [start[11:] for _, start, _ in bench.spans()] == ["00:00:03Z", "01:00:03Z", "02:00:03Z"]


def test_a_file_from_a_reset_clock_is_kept_out_until_it_is_dated_or_accepted(archive):
    stray = scene(archive.folder / "a_20000101_000000.wav", 9, ("tonal", 3, 3), seed=9)
    archive.run()
    listed = archive.recordings()[stray.name]
    assert (listed["state"], listed["flags"], "stray_dates" in listed["problem"]) == ("skipped", ["stray_date"], True)
    archive.change(stray_dates="accept")
    assert [start[:4] for _, start, _ in archive.spans()] == ["2000", "2024"]
    archive.change(stray_dates=None)
    assert len(archive.spans()) == 1
    stray.rename(archive.folder / name(5))
    assert archive.run()["analysed_since_posted"] == 0
    assert_like_a_fresh_run(archive)
