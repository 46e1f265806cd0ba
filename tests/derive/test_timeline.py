from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError

from seasift.core.errors import InvalidInputError
from seasift.derive.timeline import FileFacts, time_files, time_files_lazily
from seasift.schemas.deployments import DeploymentSettings
from tests.support.memory import peak_bytes


def file(name, **facts):
    blank = dict.fromkeys(FileFacts._fields) | {"rate_hz": 48_000, "duration_s": 60.0, "lost": False}
    return FileFacts(**blank | {"key": name.encode()} | facts)


def placed(*files, **settings):
    files = [file(each) if isinstance(each, str) else each for each in files]
    return time_files(files, DeploymentSettings(**settings))


def starts(*files, **settings):
    return [each.start and each.start.isoformat().removesuffix("+00:00") for each in placed(*files, **settings)]


@pytest.mark.parametrize(
    ("zone", "start"),
    [
        ("utc", "2024-07-01T12:00:00"),
        ("+01:00", "2024-07-01T11:00:00"),
        ("UTC-5", "2024-07-01T17:00:00"),
        ("GMT+0530", "2024-07-01T06:30:00"),
        ("america/new york", "2024-07-01T16:00:00"),
    ],
)
def test_a_name_is_read_in_the_deployments_zone(zone, start):
    assert starts("a_20240701_120000.wav", timezone=zone) == [start]


@pytest.mark.parametrize("zone", ["CET", "BST", "Etc/GMT+5", "+25:00", "Mars/Olympus", "../etc/passwd", "1"])
def test_a_zone_without_one_clear_meaning_is_refused(zone):
    with pytest.raises(ValidationError, match="Europe/Lisbon"):
        DeploymentSettings(timezone=zone)


def test_no_zone_is_assumed_but_a_name_may_state_its_own():
    bare, stated = placed("a_20240701_120000.wav", "a_20240701T130000Z.wav")
    assert bare.start is None
    assert "timezone" in bare.left_out
    assert stated.start == datetime(2024, 7, 1, 13, tzinfo=UTC)
    assert starts("a_20240701T130000Z.wav", timezone="+05:00") == ["2024-07-01T13:00:00"]


def test_repeated_and_skipped_hours_are_left_out_until_an_offset_is_given():
    names = ["a_20241027_013000.wav", "a_20240331_013000.wav"]
    repeated, skipped = placed(*names, timezone="Europe/Lisbon")
    assert "came twice" in repeated.left_out
    assert "never came" in skipped.left_out
    assert starts(*names, timezone="+01:00") == ["2024-10-27T00:30:00", "2024-03-31T00:30:00"]


def test_a_change_of_offset_in_mid_stay_needs_the_users_word():
    names = ["a_20241101_120000.wav", "a_20241001_120000.wav"]
    with pytest.raises(InvalidInputError, match=r"such as UTC\+01:00.*clock_changes"):
        placed(*names, timezone="Europe/Lisbon")
    kept = starts(*names, timezone="UTC+01:00")
    followed = starts(*names, timezone="Europe/Lisbon", clock_changes="followed")
    assert kept == ["2024-11-01T11:00:00", "2024-10-01T11:00:00"]
    assert followed == ["2024-11-01T12:00:00", "2024-10-01T11:00:00"]


def test_the_recorders_own_time_wins_and_the_difference_is_kept():
    logged = file("1.240701120000.wav", stamp=datetime(2024, 7, 1, 10, tzinfo=UTC), stamp_origin="log")
    (timing,) = placed(logged, timezone="UTC")
    assert (timing.start.hour, timing.start_origin, timing.name_difference_s) == (10, "log", 7200)


def test_offset_and_drift_are_taken_out():
    names = ["a_20240101_000010.wav", "a_20240111_000030.wav"]
    clock = {
        "timezone": "UTC",
        "clock_offset_s": 10,
        "clock_drift_s_per_day": 2,
        "clock_checked_at": "2024-01-01T00:00:00Z",
    }
    assert starts(*names, **clock) == ["2024-01-01T00:00:00", "2024-01-11T00:00:00"]
    at_recovery = clock | {"clock_offset_s": 30, "clock_checked_at": "2024-01-11T00:00:00Z"}
    assert starts(*names, **at_recovery) == ["2024-01-01T00:00:00", "2024-01-11T00:00:00"]


def test_a_stray_file_from_a_reset_clock_moves_no_other():
    clock = {"timezone": "UTC", "clock_drift_s_per_day": 2, "clock_checked_at": "2024-01-01T00:00:00Z"}
    assert starts("a_20000101_000000.wav", "a_20240111_000020.wav", **clock)[1] == "2024-01-11T00:00:00"


@pytest.mark.parametrize(
    ("days", "strays"),
    [
        ({"20000101": 1, "20200101": 1}, {"20000101"}),
        ({"20000101": 5, "20200101": 6}, {"20000101"}),
        ({"20200101": 20, "20230101": 1}, {"20230101"}),
        ({"20170601": 3, "20200601": 9}, set()),
        ({"20190601": 1, "20200520": 20}, set()),
    ],
)
def test_only_a_few_files_or_another_era_far_from_the_rest_are_strays(days, strays):
    names = [f"a_{day}_{hour:02}0000.wav" for day, count in days.items() for hour in range(count)]
    left_out = {name[2:10] for name, each in zip(names, placed(*names, timezone="UTC"), strict=True) if each.left_out}
    assert left_out == strays
    assert None not in starts(*names, timezone="UTC", stray_dates="accept")


def test_a_stray_in_winter_does_not_make_a_summer_deployment_cross_a_change_of_the_clocks():
    assert starts("a_20000101_000000.wav", "a_20200701_120000.wav", timezone="Europe/Lisbon") == [
        None,
        "2020-07-01T11:00:00",
    ]


def test_a_file_for_each_channel_may_share_its_headers_time():
    stamp = {"stamp": datetime(2024, 1, 1, tzinfo=UTC), "stamp_origin": "RTsys header"}
    files = [file(f"channel{each}_20240101_000000.wav", identity=each, **stamp) for each in "AB"]
    assert starts(*files) == ["2024-01-01T00:00:00"] * 2


def test_of_two_copies_the_fuller_one_counts():
    short, whole = file("wav/a_20240101_000000.wav", duration_s=20.0), file("flac/a_20240101_000000.flac")
    assert [each.duplicate_of for each in placed(short, whole, timezone="UTC")] == [whole.key.decode(), None]


def test_a_renamed_copy_is_known_by_its_samples():
    names = ["a_20240101_000000.wav", "Copy of a_20240101_000000.wav"]
    first, copy = placed(*(file(name, identity="same") for name in names), timezone="UTC")
    assert (first.left_out, copy.duplicate_of) == (None, names[0])


@pytest.mark.parametrize(
    "files",
    [
        [file("channelA_2021-10-11_13-11-09.wav"), file("channelB_2021-10-11_13-11-09.wav")],
        [file("north/20240101_000000.WAV", serial="A1"), file("south/20240101_000000.WAV", serial="B2")],
        [file("north/20240101_000000.WAV", identity="a"), file("south/20240101_000000.WAV", identity="b")],
        [file("a_20240101_000000.wav", identity="zeros"), file("a_20240101_000100.wav", identity="zeros")],
    ],
)
def test_different_recordings_are_not_duplicates(files):
    assert [each.left_out for each in placed(*files, timezone="UTC")] == [None, None]


@pytest.mark.slow
def test_files_are_placed_without_holding_them():
    def read():
        for number in range(5000):
            yield number, file(f"a_{datetime(2020, 1, 1) + timedelta(hours=number):%Y%m%d_%H%M%S}.wav")

    def place():
        assert sum(bool(each.start) for _, each in time_files_lazily(read, DeploymentSettings(timezone="UTC"))) == 5000

    assert peak_bytes(place) < 1_500_000
