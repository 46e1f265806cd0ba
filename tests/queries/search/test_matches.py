"""Searching codes that the test writes, so that the right rows are known. The files hold no audio."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from sqlalchemy import delete, select, update

from seasift.acoustics.results import CODES_TABLE, PROBE_CODE
from seasift.core.errors import InvalidInputError
from seasift.queries.search import files, scanning
from seasift.queries.search.file_names import recording_named
from seasift.queries.search.scanning import best_frames, random_codes
from seasift.store.tables import FrameCodes, Job, StoredProjection
from seasift.store.verdicts import SampleRange
from tests.support.planted import RATE_HZ, plant, recording

TEN, ELEVEN, NOON = (f"2024-01-01 {hour}:00" for hour in (10, 11, 12))


def coded(angles=None, duration_s=120, **options):
    """Each code lies in one plane, at the angle in degrees that is given for its offset, or else at 90."""
    radians = np.radians([(angles or {}).get(offset_s, 90) for offset_s in range(0, duration_s, 3)])
    codes = np.zeros((len(radians), 32), np.int8)
    codes[:, 9], codes[:, 20] = (np.rint(127 * np.nan_to_num(each(radians))) for each in (np.cos, np.sin))
    planted = recording(duration_s, **options)
    row = {"codes": codes, "probes": np.zeros(0, PROBE_CODE), "true_rate_hz": RATE_HZ}
    planted.segments[0].rows[CODES_TABLE] = row | {"n_samples": duration_s * RATE_HZ, "version": 1}
    return planted


def starts(bench, **parameters):
    """The times of day of the rows that are not background."""
    items = bench.get("/search", **parameters)["items"]
    return [each["start"][11:19] for each in items if each["similarity"] > 0.1]


def refusal(bench, **parameters):
    response = bench.http.get("/search", params=parameters)
    assert response.status_code == 422, response.text
    return response.json()["detail"]


def test_rows_come_in_order_of_cosine_at_their_true_times_with_the_audio_gone(bench):
    plant(bench, {TEN: coded({30: 0, 90: 60}), ELEVEN: coded({6: 30})}, clock_offset_s=5)
    for path in bench.folder.iterdir():
        path.unlink()
    found = bench.get("/search", site="Tolsta", recording=1, offset_s=31.5, limit=3)
    assert [(each["file"][11:17], each["offset_s"], each["start"][11:19]) for each in found["items"]] == [
        ("100000", 30, "10:00:25"),
        ("110000", 6, "11:00:01"),
        ("100000", 90, "10:01:25"),
    ]
    assert [each["similarity"] for each in found["items"]] == [
        1,
        pytest.approx(0.866, abs=0.004),
        pytest.approx(0.5, abs=0.004),
    ]
    assert ([each["name"] for each in found["examples"]], found["notes"]) == (["1@30"], [])


def test_a_frame_near_any_example_is_found_and_one_nearer_an_example_against_sinks(bench):
    plant(bench, {TEN: coded({0: 0, 30: 180, 60: 25}), ELEVEN: coded({0: 20, 30: -30, 60: 170})})
    assert starts(bench, like="1@0")[:4] == ["10:00:00", "11:00:00", "10:01:00", "11:00:30"]
    assert starts(bench, like=["1@0", "1@30"])[2] == "11:01:00"
    assert starts(bench, like="1@0", unlike="2@0")[:3] == ["10:00:00", "11:00:00", "11:00:30"]
    opposed = bench.get("/search", like="1@0", unlike="1@30", limit=1000)["items"]
    assert all(-1 <= each["similarity"] <= 1 for each in opposed)
    assert "both as like and as unlike" in refusal(bench, like="1@0", unlike="1@2")


def test_one_long_sound_does_not_fill_the_list_unless_there_is_nothing_else(bench):
    long_sound = coded({offset_s: offset_s / 100 for offset_s in range(0, 1200, 3)}, 1200)
    plant(bench, {TEN: long_sound, ELEVEN: coded({60: 40}), NOON: coded({60: 50})})
    assert starts(bench, like="1@0", limit=5) == ["10:00:00", "10:00:15", "10:00:30", "11:01:00", "12:01:00"]
    assert {each[:2] for each in starts(bench, like="1@0", limit=5, per_hour=5)} == {"10"}
    assert len(starts(bench, like="1@0", limit=8, end="2024-01-01T11:00:00Z")) == 8


def test_a_sound_is_listed_once_across_files_and_recorders_but_for_each_site(bench):
    plant(bench, {TEN: coded({117: 0}), "2024-01-01 10:02": coded({0: 5})})
    plant(bench, {"2024-01-01 10:01:01": coded({57: 10}, 90)}, "spare")
    plant(bench, {TEN: coded({117: 20}, 150)}, "far", site="Stanton")
    found = bench.get("/search", like="1@117")["items"]
    assert [(each["site"], each["deployment"]) for each in found if each["similarity"] > 0.1] == [
        ("Tolsta", 1),
        ("Stanton", 3),
    ]
    assert starts(bench, like="1@117", deployment=2) == ["10:01:58"]


def test_only_effort_in_the_period_is_listed(bench):
    alike = {0: 1, 30: 0, 60: 2, 75: np.nan, 90: 3}
    deaf = coded(alike, deaf=["tonal", "clicks", "vessel"])
    planted = {TEN: coded(alike, clicks=[(60, 3)]), ELEVEN: deaf, NOON: coded(alike)}
    plant(bench, planted, skip_s=1, in_water_end="2024-01-01T12:00:45Z")
    assert sorted(starts(bench, like="1@30")) == ["10:00:30", "10:01:00", "10:01:30", "12:00:30"]
    assert starts(bench, like="1@30", start="2024-01-01T10:00:33Z", end="2024-01-01T10:01:30Z") == ["10:01:00"]
    assert starts(bench, like="1@30", class_="clicks") == ["10:01:00"]
    assert (
        "No frame of what was searched is detected as vessel."
        in bench.get("/search", like="1@30", class_="vessel")["notes"]
    )
    for offset_s in (0, 75, 120):
        assert f"has no frame at {offset_s} s" in refusal(bench, recording=1, offset_s=offset_s)
    assert "No audio has been analysed in this period" in refusal(bench, like="1@30", start="2025-01-01")


def test_with_no_offset_the_most_distinctive_frame_is_taken_and_named(bench):
    plant(bench, {TEN: coded({12: 80, 48: 10}), ELEVEN: coded({6: 15})})
    found = bench.get("/search", recording=1)
    assert found["examples"][0]["name"] == "1@48" and "the frame at 48 s" in found["notes"][0]


def test_what_cannot_be_searched_is_named(bench):
    for number, folder in enumerate(("audio", "part", "none", "other"), 1):
        plant(bench, {f"2024-01-0{number} {hour}:00": coded({0: number}) for hour in (10, 11)}, folder)
    with bench.database.begin() as session:
        session.execute(delete(FrameCodes).where(FrameCodes.recording_id.in_([4, 5, 6])))
        session.add(other := StoredProjection(original_sha256="other", values=b"\0" * 256))
        session.flush()
        session.execute(update(Job).filter_by(id=4).values(projection_id=other.id))
        session.execute(update(FrameCodes).where(FrameCodes.recording_id > 6).values(projection_id=other.id))
    found = bench.get("/search", like="1@0")
    assert {each["deployment"] for each in found["items"]} == {1, 2}
    other_model, partly, none = found["notes"]
    assert other_model.startswith("Deployment 4 is not searched: another model")
    assert partly.startswith("Deployment 2 is searched only in part: 1 of its 2 files")
    assert none.startswith("Deployment 3 is not searched") and "seasift codes --deployment 3" in none
    assert "spans different models" in " ".join(bench.get("/search", like=["1@0", "7@0"])["notes"])
    assert "There is nothing to search. Deployment 3" in refusal(bench, like="1@0", deployment=3)
    assert "another model" in refusal(bench, like="1@0", deployment=4)
    assert "it has no codes" in refusal(bench, like="5@0")


def test_codes_that_were_stored_from_a_cut_copy_serve_as_far_as_they_go(bench):
    cut = coded({0: 0, 30: 10, 60: 20}, clicks=[(30, 60)])
    row = cut.segments[0].rows[CODES_TABLE]
    row |= {"codes": row["codes"][:21], "n_samples": 62 * RATE_HZ}
    plant(bench, {TEN: cut})
    assert starts(bench, like="1@0") == ["10:00:00", "10:00:30"]
    assert starts(bench, like="1@0", class_="clicks") == ["10:00:30"]


def test_bad_examples_are_explained(bench):
    plant(bench, {TEN: coded()})
    for parameters, words in [
        ({}, "Give an example"),
        ({"like": "1@0", "offset_s": 3}, "offset_s goes with recording"),
        ({"like": "a.wav"}, "RECORDING@OFFSET_S"),
        ({"like": "clip-" + "A" * 47}, "whole token"),
        ({"like": "clip-" + "A" * 48}, "Upload it again"),
        ({"recording": 2**31 - 1}, "Unknown recording"),
        ({"like": f"{2**31}@0"}, "Unknown recording"),
        ({"recording": 1, "offset_s": 999_999_999.9999999}, "has no frame"),
        ({"like": "1@0", "site": "Tolst"}, "Unknown site"),
    ]:
        assert words in refusal(bench, **parameters)


def test_a_recording_is_found_by_its_name_or_path(bench):
    plant(bench, {TEN: coded()})
    plant(bench, {TEN: coded(duration_s=60)}, "far", site="Stanton")
    name = "a_20240101_100000.wav"
    with bench.database() as session:
        jobs = session.scalars(select(Job).order_by(Job.id)).all()
        assert recording_named(session, jobs[1:], name) == recording_named(session, jobs, f"far/{name}") == 2
        assert recording_named(session, jobs[1:], str(bench.folder / name)) == 1
        assert recording_named(session, jobs, f"elsewhere/{name}") is recording_named(session, jobs, "%.wav") is None
        with pytest.raises(InvalidInputError, match="Several recordings"):
            recording_named(session, jobs, name)


def test_the_scan_agrees_with_going_through_every_frame(bench, monkeypatch):
    for module, name, size in (
        (files, "_FRAMES_PER_READ", 150),
        (files, "_FRAMES_PER_BATCH", 60),
        (scanning, "_FRAMES_HELD", 2),
    ):
        monkeypatch.setattr(module, name, size)
    rng, planted = np.random.default_rng(0), {}
    for number in range(12):
        planted[str(datetime(2024, 1, 1) + timedelta(minutes=2 * number + 55 * (number // 3)))] = each = coded()
        each.segments[0].rows[CODES_TABLE]["codes"][:] = rng.integers(-127, 128, (40, 32))
    plant(bench, planted)
    weights = rng.standard_normal(32).astype(np.float32)
    frames = sorted(
        (
            -float(code @ weights),
            datetime.fromisoformat(start) + timedelta(seconds=3 * row),
            SampleRange(number, 1, 3 * row * RATE_HZ, 3 * RATE_HZ),
        )
        for number, (start, each) in enumerate(planted.items(), 1)
        for row, code in enumerate(each.segments[0].rows[CODES_TABLE]["codes"])
    )
    excluded, kept = [samples for *_, samples in frames[:3]], []
    for _, start, samples in frames[3:]:
        if all(abs(start - other).total_seconds() >= 13 for _, other, _ in kept):
            kept.append((sum(start.hour == other.hour for _, other, _ in kept) // 3, start, samples))
    with bench.database() as session:
        jobs = session.scalars(select(Job)).all()
        for n in (1, 7, 30, 1000):
            chosen = sorted(kept, key=lambda each: each[0])[:n]
            found = best_frames(session, jobs, None, lambda codes: codes @ weights, n, excluded)
            assert [each.samples for each in found] == [each[2] for each in kept if each in chosen]


def test_random_codes_are_of_effort_and_the_same_each_time(bench, monkeypatch):
    monkeypatch.setattr(scanning, "_FILES_TO_DRAW", 2)
    angles = {offset_s: offset_s / 3 + 10 for offset_s in range(0, 120, 3)} | {0: 180, 6: np.nan}
    plant(bench, {start: coded(angles) for start in (TEN, ELEVEN, NOON)}, skip_s=3)
    with bench.database() as session:
        jobs = session.scalars(select(Job)).all()
        drawn = random_codes(session, jobs, 70)
        assert len(drawn) == 70 and (drawn[:, 9] > 0).all()
        assert np.array_equal(drawn, random_codes(session, jobs, 70))
