"""A change derives only the files that it can tell on, and leaves every row as deriving them all would."""

import random
from datetime import UTC, datetime, timedelta

from sqlalchemy import literal_column, select, update

from seasift.store.tables import Analysis, Confirmation, Deployment, Detection, Summary
from tests.support.planted import plant, recording
from tests.support.reviewing import answer, frame

START = datetime(2024, 1, 1, 10, tzinfo=UTC)


def plant_minutes(bench, count):
    """Files of a minute, end to end."""
    starts = (f"{START + timedelta(minutes=number):%Y-%m-%d %H:%M}" for number in range(count))
    plant(bench, {start: recording(60, tonal=[(0, 60, 0.98)], clicks=[(54, 6)]) for start in starts})


def period(from_s, to_s, **band):
    start, end = (START + timedelta(seconds=each) for each in (from_s, to_s))
    return {"start": start.isoformat(), "end": end.isoformat(), "reason": "visit"} | band


def derived_by(bench, **change):
    """The recordings whose rows a change writes anew."""

    def versions():
        with bench.database() as session:
            rows = select(Analysis.recording_id, literal_column("summaries.xmin::text")).join(Summary)
            return set(session.execute(rows).all())

    before = versions()
    bench.change(**change)
    return {recording_id for recording_id, _ in before ^ versions()}


def rows(bench):
    with bench.database() as session:
        found = [session.execute(table.__table__.select()).all() for table in (Detection, Summary, Confirmation)]
        totals = session.execute(select(Analysis.id, Analysis.effort_s, Analysis.audio_end, Analysis.derived_revision))
        return [sorted(map(repr, each)) for each in (*found, totals)]


def test_only_the_files_that_a_change_can_tell_on_are_derived_again(bench):
    plant_minutes(bench, 4)
    assert derived_by(bench, latitude=56, longitude=-6, calibration={"full_scale_db": 170}) == set()
    assert derived_by(bench, site="Hyskeir", unusable=[period(0, 240, low_hz=10)]) == set()
    assert derived_by(bench, unusable=[period(70, 80)]) == {2}
    assert derived_by(bench, unusable=[period(70, 80), period(170, 190)]) == {3, 4}
    assert derived_by(bench, unusable=[period(170, 190)]) == {2}
    assert derived_by(bench, thresholds={"tonal": 0.99}) == derived_by(bench, skip_s=3) == {1, 2, 3, 4}


def test_after_any_changes_the_rows_are_those_of_deriving_every_file(bench):
    plant_minutes(bench, 4)
    rng = random.Random(0)

    def periods():
        return [period(at_s, at_s + rng.choice([0.001, 30, 90])) for at_s in rng.choices(range(-30, 240, 30), k=2)]

    changes = [
        lambda: {"unusable": periods()},
        lambda: {"unusable": periods()[:1]},
        lambda: {"unusable": [], "latitude": rng.uniform(56, 56.1), "longitude": -6},
        lambda: {"thresholds": {"tonal": rng.choice([0.9, 0.99])}},
        lambda: {rng.choice(["clock_offset_s", "skip_s"]): rng.choice([0, 20])},
        lambda: {"in_water_start": rng.choice([None, period(40, 41)["start"]])},
    ]
    for _ in range(16):
        for change in rng.choices(changes, [3, 3, 2, 1, 1, 1], k=rng.randint(1, 2)):  # some come before a scan
            assert bench.http.patch("/deployments/1", json=change()).status_code == 202
            answer(bench, frame(3 * rng.randrange(20), recording=rng.randint(1, 4)), rng.choice(["yes", "no"]))
        bench.work()
        kept = rows(bench)
        with bench.database.begin() as session:
            session.execute(update(Deployment).values(derive_again=True))
        bench.change()
        assert rows(bench) == kept
