from types import SimpleNamespace

import numpy as np
import pytest

from seasift.acoustics.analyser import SegmentContext
from seasift.acoustics.file_pass import analyse_segment, score_file
from seasift.acoustics.masking.floors import PROBE_RESULT, FloorEstimator
from seasift.acoustics.masking.noise import MAX_CLICKS_DUTY_CYCLE, NoiseSpectra, duty_cycle
from seasift.acoustics.masking.prober import FRAMES_PER_PROBE, Prober, margins_in_plain_noise
from seasift.acoustics.masking.references import REFERENCES
from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.model import Model
from seasift.acoustics.scoring import score_segment
from tests.support.audio_files import write_wav
from tests.support.scenes import samples_of, scene

HOUR_US = 3_600_000_000


@pytest.fixture(scope="module")
def model():
    return Model.load(default_model_bytes())


def test_references_and_noise_have_their_stated_levels():
    whistles, clicks = (each.make(3 * 384_000, 384_000) for each in REFERENCES.values())
    assert np.sqrt(np.mean(whistles[round(0.4 * 384_000) : round(1.1 * 384_000)] ** 2)) == pytest.approx(1, abs=0.01)
    assert np.ptp(clicks) == pytest.approx(1, abs=0.05)
    noise = np.random.default_rng(0).standard_normal(144_000).astype(np.float32) * 0.01
    density_db = -40 - 10 * np.log10(24_000)
    assert NoiseSpectra(noise, 48_000).levels_db((7000, 14_000)) == pytest.approx((density_db, 0), abs=0.5)
    tone = np.sin(2 * np.pi * 10_100 / 48_000 * np.arange(144_000)).astype(np.float32)
    steady_db, pulse_db = NoiseSpectra(noise + tone / 2, 48_000).levels_db((7000, 14_000))
    assert steady_db < density_db + 3
    assert steady_db + pulse_db == pytest.approx(10 * np.log10(1 / 8 / 7000), abs=0.5)


def test_even_a_large_schools_clicks_fill_little_time():
    rng, train = np.random.default_rng(0), REFERENCES["clicks"].make(144_000, 48_000)
    school = sum(np.roll(train, rng.integers(144_000)) * 10 ** rng.uniform(-1, 0) for _ in range(60))
    pulses = rng.standard_normal(144_000) * (np.arange(144_000) % 4800 < 1440)
    assert duty_cycle(school, 48_000, (7000, 14_000)) < MAX_CLICKS_DUTY_CYCLE
    assert duty_cycle(pulses, 48_000, (7000, 14_000)) == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize(("on_samples", "columns"), [(1440, {0}), (48, set())])
def test_whistles_are_probed_in_noise_that_passes_for_clicks(model, on_samples, columns):
    noise = np.random.default_rng(0).standard_normal(144_000).astype(np.float32)
    frame = noise * np.where(np.arange(144_000) % 4800 < on_samples, np.float32(0.03), np.float32(3e-4))
    always_clicks = SimpleNamespace(
        **{name: getattr(model, name) for name in ("card", "sha256", "gain_db", "run")},
        batch=1,
        infer=lambda frames, _: [{"scores": np.float32([0, 0.999, 0])} for _ in frames],
    )
    context = SegmentContext(always_clicks, 48_000, opens_file=True)
    analyse_segment(lambda: [frame] * 2 * FRAMES_PER_PROBE, [Prober], context)
    probes = context.rows["frame_scores"]["probes"]
    assert set(probes["column"][~np.isnan(probes["level_db"])]) == columns


@pytest.mark.slow
def test_probes_are_few_spare_detected_frames_and_change_no_score(model, tmp_path):
    samples = samples_of(tmp_path, 450, ("tonal", 0, 150))
    with write_wav(tmp_path / "a.wav", samples, 48_000).open("rb") as file:
        (segment,) = score_file(file, model, 1).segments
    probes = segment.rows["frame_scores"]["probes"]
    probes = probes[~np.isnan(probes["level_db"])]
    assert 4 <= len(probes) <= 150 / FRAMES_PER_PROBE + 1
    assert set(probes["column"]) == {0, 1}
    assert probes["frame"].min() >= 50
    assert np.array_equal(segment.scores, score_segment(model, [samples.astype(np.float32)], 48_000).scores)


@pytest.mark.parametrize("duration_s", [3, 10, 60])
def test_a_short_file_is_probed_for_each_class(model, tmp_path, duration_s):
    with scene(tmp_path / "a.wav", duration_s, seed=1).open("rb") as file:
        (segment,) = score_file(file, model, 1).segments
    probes = segment.rows["frame_scores"]["probes"]
    assert sorted(probes["column"][~np.isnan(probes["level_db"])]) == [0, 1]


@pytest.mark.parametrize("rate_hz", [48_000, 96_000])
@pytest.mark.parametrize("name", REFERENCES)
def test_probes_begin_near_where_the_shipped_model_begins_to_hear(model, tmp_path, name, rate_hz):
    reference, column = REFERENCES[name], model.card.class_names.index(name)
    frame = samples_of(tmp_path, 3, rate_hz=rate_hz).astype(np.float32)
    typical_db = (
        NoiseSpectra(frame, rate_hz).levels_db(reference.band_hz)[0] + margins_in_plain_noise(model, rate_hz)[column]
    )

    def is_heard(step_db):
        mixed = frame + np.float32(10 ** ((typical_db + step_db) / 20)) * reference.make(len(frame), rate_hz)
        return model.run(mixed, rate_hz)[column] >= model.card.classes[column].threshold

    assert [is_heard(step_db) for step_db in (-10, 10)] == [False, True]


def test_failed_probes_raise_the_floor_even_where_the_noise_does_not():
    margins_db = [26, 18, 34, 22, 42, 30, 14, 38]
    needed_db = [24] * 20 + [36]
    rows = [(hour * HOUR_US, -100, each, each > needed) for hour, needed in enumerate(needed_db) for each in margins_db]
    rows.append((21 * HOUR_US, -90, np.nan, False))  # louder, and with no probe of its own
    probe_results = np.array(rows, PROBE_RESULT)
    floors_dbfs = FloorEstimator(probe_results).in_hours(probe_results, HOUR_US * np.arange(19, 24)).hourly_dbfs()
    assert floors_dbfs[:3] == pytest.approx([-76, -65, -66], abs=2)
    assert np.isnan(floors_dbfs[3])


@pytest.mark.slow
def test_through_a_job_the_floor_follows_the_noise_and_the_threshold(bench):
    for hour, gain_db in enumerate([0, 0, 20]):
        samples = samples_of(bench.root, 300, seed=hour) * 10 ** (gain_db / 20)
        write_wav(bench.folder / f"a_20240101_0{hour}0000.wav", samples, 48_000)
    scene(bench.folder / "a_20240101_030000.wav", 6, ("tonal", 0, 6))
    bench.run()
    rows = bench.items("/presence", class_="tonal")
    assert [row["masked"] for row in rows] == [False, False, True, False]
    assert rows[2]["floor_excess_db"] == pytest.approx(20, abs=4)
    assert len(bench.detections()) == 1
    bench.change(thresholds={"tonal": 1})
    assert bench.items("/presence", class_="tonal")[0]["floor_db"] > rows[0]["floor_db"] + 3


@pytest.mark.slow
def test_a_chorus_does_not_mask_itself_but_a_storm_under_it_and_loud_pulses_do(bench):
    rng, time_s = np.random.default_rng(0), np.arange(3 * 48_000) / 48_000
    calm = samples_of(bench.root, 300)
    calm *= 3e-4 / calm.std()
    along = time_s + rng.random((40, 1)) * 10
    pitch_hz = rng.uniform(8000, 13_000, (40, 1)) + 2000 * np.sin(rng.uniform(4, 7, (40, 1)) * along)
    voices = np.sin(2 * np.pi * np.cumsum(pitch_hz, axis=1) / 48_000) * np.sin(np.pi * (along % 1))
    chorus = np.tile(np.geomspace(0.1, 0.003, 40) @ voices, 20)
    pitch_hz = rng.uniform(900, 1500, (3, 1)) * (1.2 + 0.2 * np.sin(rng.uniform(3, 5, (3, 1)) * along[:3]))
    phases = 2 * np.pi * np.cumsum(pitch_hz, axis=1) / 48_000
    killer_whales = np.tile(sum(0.002 * np.sin(n * phases).sum(axis=0) / n**0.7 for n in range(1, 9)), 20)
    pulses = np.tile(0.3 * np.sin(2 * np.pi * 10_300 * time_s) * (time_s % 0.04 < 0.0014), 100)
    minute = calm[: len(chorus)]
    for hour, samples in enumerate(
        [calm, minute + chorus, 10 * minute + chorus, calm + pulses, minute + killer_whales]
    ):
        write_wav(bench.folder / f"a_20240101_0{hour}0000.wav", samples, 48_000)
    bench.run()
    whistles, clicks = (bench.items("/presence", class_=name) for name in REFERENCES)
    assert min(row["detected_s"] for row in whistles[1:3]) > 45
    for rows in (whistles, clicks):
        assert [row["masked"] for row in rows] == [False, False, True, True, False]
        assert [row["floor_excess_db"] for row in rows[1:3]] == pytest.approx([0, 20], abs=3)
