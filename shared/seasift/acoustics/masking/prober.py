"""Score copies of a few frames with a reference sound mixed in. The frames are not touched."""

import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from seasift.acoustics.analyser import Analyser, SegmentContext
from seasift.acoustics.frontends.frame import Frame
from seasift.acoustics.masking.margins import LOSS_SHARES, LOSSES_DB, PRIORS, chance_detected, pulse_steps
from seasift.acoustics.masking.noise import (
    LOW_BAND_HZ,
    LULL_QUANTILE,
    LULL_WINDOW_S,
    MAX_CLICKS_DUTY_CYCLE,
    NoiseSpectra,
    duty_cycle,
)
from seasift.acoustics.masking.references import LOWEST_RATE_HZ, REFERENCES
from seasift.acoustics.models.model import Model
from seasift.acoustics.results import PROBE, SCORES_TABLE, Row
from seasift.acoustics.scoring import SCORES, ModelScorer
from seasift.core.arrays import Float32s

# With frames of 3 s, neither keeps step with a device that works by the minute.
FRAMES_PER_PROBE = 21
FRAMES_PER_NOISE = 17
_FRAMES_PER_RETRY = 4  # among clicks, where each look at a frame costs a transform
# Steps around the likeliest floor, so that the probes still tell something after a change of threshold.
_STEPS_DB = (1, -3, 5, -1, 3, -5)
_FORGETTING = 0.03  # at each probe, the chance that the noise has become another
# A call's level over the noise's density in 1 Hz: from far too faint to louder than any model needs.
_MARGINS_DB = range(0, 126, 2)
# By a model's hash, its gain and the sample rate. A cache on the model itself would keep it in memory.
_plain_noise_margins_db: dict[tuple[str, float, int], dict[int, int]] = {}

# Takes a probe's frame, column and level, and the graph's outputs for it by name: none if it could not be scored.
Listener = Callable[[int, int, float, dict[str, Float32s]], None]


class Prober(Analyser):
    writes = SCORES
    needs = (ModelScorer,)

    def __init__(self, context: SegmentContext) -> None:
        super().__init__(context)
        model, rate_hz = self._model, self._rate_hz = context.model, context.rate_hz
        context.analysers[ModelScorer].subscribe(self._on_scored if context.probes is None else self._repeat)
        self._to_repeat = defaultdict[int, list[tuple[int, float]]](list)  # columns and levels, by frame
        if context.probes is not None:
            with_level = context.probes[~np.isnan(context.probes["level_db"])]
            for index, column, level_db in with_level[["frame", "column", "level_db"]].tolist():
                self._to_repeat[index].append((column, level_db))
        self._margins_db = margins_in_plain_noise(model, rate_hz) if context.probes is None else {}
        self._thresholds = {column: model.card.classes[column].threshold for column in self._margins_db}
        self._losses = {column: PRIORS.copy() for column in self._margins_db}  # their chances, given the probes so far
        self._rows: list[tuple[float, ...]] = []
        self._clock: int | None = None
        self._n_scored = 0
        self._due = False
        # Left to their turns, a few short files would have no probe at all, and so no floor.
        self._unprobed = set(self._margins_db) if context.opens_file else set()
        self._last_clear: tuple[int, Float32s] | None = None
        self._outputs = {"scores"}
        self._listeners: list[Listener] = []

    def subscribe(self, listener: Listener, *outputs: str) -> None:
        """Have it called for each probe, with these outputs of the graph besides `scores`."""
        self._listeners.append(listener)
        self._outputs.update(outputs)

    def _on_scored(self, index: int, frame: Float32s, outputs: dict[str, Float32s]) -> None:
        if not (columns := list(self._margins_db)):
            return
        detected = [column for column in columns if outputs["scores"][column] >= self._thresholds[column]]
        if self._n_scored % FRAMES_PER_NOISE == 0:
            for column, (noise_db, *others) in zip(columns, self._measure(frame, columns), strict=True):
                duty = self._duty_cycle(frame, column, detected)
                self._rows.append((index, column, noise_db, np.nan, np.nan, *others, duty))
        self._n_scored += 1
        if self._unprobed and not detected:
            self._last_clear = index, frame  # the last, since a file may open with calibration tones
        # Begun from the audio itself: short files take their fair share, and every worker makes the same choice.
        self._clock = zlib.crc32(frame[::101].tobytes()) if self._clock is None else self._clock + 1
        turn, since_due = divmod(self._clock, FRAMES_PER_PROBE)
        self._due |= since_due == 0
        if self._due and (not detected or since_due % _FRAMES_PER_RETRY == 0):
            count, which = divmod(turn, len(columns))
            duty = self._duty_cycle(frame, columns[which], detected)
            if not detected or duty > MAX_CLICKS_DUTY_CYCLE:
                self._due = False
                self._probe(index, frame, columns[which], _STEPS_DB[count % len(_STEPS_DB)], duty)

    def finish(self) -> Row:
        """Probe each class that the file had no turn for. Keep only the probes of frames that are still effort."""
        if self._last_clear and self._clock is not None:
            for column in sorted(self._unprobed):
                self._probe(*self._last_clear, column, _STEPS_DB[self._clock % len(_STEPS_DB)], np.nan)
        probes, scores = np.array(self._rows, PROBE), self.context.rows[SCORES_TABLE]["scores"]
        return {"probes": probes[~np.isnan(scores[probes["frame"], probes["column"]])]}

    def _measure(self, frame: Float32s, columns: list[int]) -> Iterator[tuple[float, float, float, float]]:
        """For each column: `noise_db`, `pulse_db`, `low_band_db` and `lull_db`."""
        spectra, fine = NoiseSpectra(frame, self._rate_hz), NoiseSpectra(frame, self._rate_hz, LULL_WINDOW_S)
        low_db, _ = spectra.levels_db(LOW_BAND_HZ)
        for column in columns:
            noise_db, pulse_db = spectra.levels_db(_band_hz(self._model, column))
            lull_db, _ = fine.levels_db(_band_hz(self._model, column), LULL_QUANTILE)
            yield noise_db, pulse_db, low_db - noise_db, lull_db - noise_db

    def _duty_cycle(self, frame: Float32s, column: int, detected: list[int]) -> float:
        """NaN but for whistles where only clicks are detected. It cannot tell whistles from noise."""
        if column in detected or [self._model.card.classes[each].name for each in detected] != ["clicks"]:
            return np.nan
        return duty_cycle(frame, self._rate_hz, _band_hz(self._model, column))

    def _probe(self, index: int, frame: Float32s, column: int, step_db: int, duty: float) -> None:
        """Each probe is tried where those before it leave most doubt, since an hour has so few."""
        self._unprobed.discard(column)
        ((noise_db, pulse_db, *others),) = self._measure(frame, [column])
        pulses = int(pulse_steps(np.array(pulse_db)))
        chances, prior = self._losses[column][min(pulses, 1)], PRIORS[min(pulses, 1)]
        usual_db = noise_db + self._margins_db[column]
        level_db = round(usual_db + float(LOSS_SHARES[pulses] * (chances @ LOSSES_DB)) + step_db)
        score = self._score(index, frame, column, level_db)
        self._rows.append((index, column, noise_db, level_db, score, pulse_db, *others, duty))
        detected = chance_detected(level_db - usual_db, pulses)
        chances *= detected if score >= self._thresholds[column] else 1 - detected
        chances[:] = (1 - _FORGETTING) * chances / chances.sum() + _FORGETTING * prior

    def _repeat(self, index: int, frame: Float32s, _: dict[str, Float32s]) -> None:
        """Run the stored probes again for the listeners. An earlier version may have chosen others than this would."""
        for column, level_db in self._to_repeat.get(index, ()):
            self._score(index, frame, column, level_db)

    def _score(self, index: int, frame: Float32s, column: int, level_db: float) -> float:
        mixed = Frame.intact(_with_reference(self._model, column, frame, self._rate_hz, level_db), self._rate_hz)
        (outputs,) = self._model.infer([mixed], sorted(self._outputs))
        for listener in self._listeners:
            listener(index, column, level_db, outputs)
        return float(outputs["scores"][column]) if outputs else np.nan


def margins_in_plain_noise(model: Model, rate_hz: int) -> dict[int, int]:
    """For each column of scores that can be probed, the margin at which this model begins to detect."""
    key = model.sha256, model.gain_db, rate_hz
    if key not in _plain_noise_margins_db:
        _plain_noise_margins_db[key] = _search_margins(model, rate_hz)
    return _plain_noise_margins_db[key]


def _search_margins(model: Model, rate_hz: int) -> dict[int, int]:
    noise = np.random.default_rng(0).standard_normal(round(model.card.frame_s * rate_hz), np.float32) * 1e-4

    def least_margin(column: int) -> int:
        noise_db, _ = NoiseSpectra(noise, rate_hz).levels_db(_band_hz(model, column))
        threshold = model.card.classes[column].threshold
        return bisect_left(
            _MARGINS_DB,
            True,
            key=lambda db: _score_with_reference(model, column, noise, rate_hz, noise_db + db) >= threshold,
        )

    found = {
        column: least_margin(column)
        for column, each in enumerate(model.card.classes)
        if each.name in REFERENCES and rate_hz >= max(each.min_rate_hz, LOWEST_RATE_HZ)
    }
    return {column: _MARGINS_DB[index] for column, index in found.items() if index < len(_MARGINS_DB)}


def _band_hz(model: Model, column: int) -> tuple[int, int]:
    return REFERENCES[model.card.classes[column].name].band_hz


def _score_with_reference(model: Model, column: int, frame: Float32s, rate_hz: int, level_db: float) -> float:
    return float(model.run(_with_reference(model, column, frame, rate_hz, level_db), rate_hz)[column])


def _with_reference(model: Model, column: int, frame: Float32s, rate_hz: int, level_db: float) -> Float32s:
    reference = REFERENCES[model.card.classes[column].name].make(len(frame), rate_hz)
    return frame + np.float32(10 ** (level_db / 20)) * reference
