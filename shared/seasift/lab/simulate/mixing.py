"""Draws labelled scenes: which sources sound together, on which recorder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seasift.acoustics.frontends.filterbank import TOP_HZ
from seasift.acoustics.models.framing import mirror_out
from seasift.core.arrays import Float32s, Floats
from seasift.lab.simulate import clicks, devices, mooring, other_animals, real_clips, recorder, sea, vessels, whistles
from seasift.lab.simulate.real_clips import RealClip
from seasift.lab.simulate.rng import Rng
from seasift.lab.simulate.scene import CLASSES, ENGINE, VESSEL_KINDS, Scene
from seasift.lab.simulate.truth import label_scene

Source = Callable[[Scene], None]

# Each source's chance of being in a scene, whatever else is: no background gives a class away.
BACKGROUNDS: dict[Source, float] = {
    sea.waves: 0.25,
    vessels.far_traffic: 0.45,
    mooring.flow: 0.3,
    other_animals.chorus: 0.15,
    sea.rain: 0.1,
}
# These come together: a gale also shakes the mooring.
GALE = {sea.waves: 1.0, sea.rain: 0.7, mooring.flow: 0.6}
GALE_LOOKALIKES: dict[Source, float] = {mooring.chain: 0.75, mooring.knocks: 0.35, sea.shrimp: 0.2}
GALE_SHARE = 0.2
MIRRORED_SHARE = 0.2
LOOKALIKES: dict[Source, float] = {
    sea.shrimp: 0.45,
    sea.grit: 0.06,
    sea.bubbles: 0.04,
    mooring.knocks: 0.1,
    mooring.chain: 0.25,
    mooring.rope: 0.07,
    other_animals.humpbacks: 0.28,
    other_animals.low_whales: 0.2,
    other_animals.boings: 0.02,
    other_animals.drumming: 0.12,
    other_animals.thumping: 0.05,
    other_animals.humming_fish: 0.05,
    other_animals.seals: 0.06,
    devices.sonar: 0.06,
    devices.pinger: 0.04,
    devices.deterrent: 0.08,
    devices.impacts: 0.05,
    devices.breathing: 0.03,
    recorder.electronics: 0.22,
    recorder.storage: 0.05,
    recorder.calibration: 0.02,
}
TARGETS: tuple[Source, ...] = (
    whistles.whistles,
    whistles.calls,
    clicks.dolphins,
    clicks.school,
    clicks.buzzes,
    clicks.beaked_whales,
    clicks.sperm_whales,
    vessels.vessel,
    vessels.echo_sounder,
)
_WITH_BUZZES: dict[Source, float] = {clicks.dolphins: 0.15, clicks.school: 0.35}
SOURCE_NAMES = tuple(source.__name__ for source in (*BACKGROUNDS, *LOOKALIKES, *TARGETS))
# The highest frequency kept, and its share of the scenes.
BANDS_HZ = {
    48_000: 0.3,
    40_000: 0.05,
    32_000: 0.03,
    30_000: 0.02,
    24_000: 0.44,
    22_050: 0.04,
    16_000: 0.05,
    12_000: 0.03,
    8000: 0.02,
    4000: 0.02,
}


@dataclass(frozen=True)
class Example:
    audio: Float32s
    rate_hz: int
    labels: Floats  # for each class: 1, 0, or NaN where neither would be fair
    vessel_kinds: Floats  # the same for each of `VESSEL_KINDS`
    sources: tuple[str, ...]
    marks: Floats  # where its whistles and clicks lie, flattened and joined
    has_real_clip: bool


@dataclass(frozen=True, eq=False)
class RealSounds:
    """The real clips that scenes may hold."""

    clips: Sequence[RealClip]
    classes: tuple[str, ...]  # CLASSES, then any others that the clips' labels name
    share: float  # of the scenes

    @cached_property
    def chances(self) -> Floats:
        return real_clips.chances(self.clips)


NO_REAL_SOUNDS = RealSounds((), CLASSES, 0)


def draw_example(
    seed: int, index: int, only: tuple[Source, float] | None = None, real: RealSounds = NO_REAL_SOUNDS
) -> Example:
    """One scene of an endless seeded series. With `only`, that is its one source of any class, at that SNR."""
    rng = Rng(seed, index)
    band_hz = rng.pick(24_000, 48_000) if only else int(rng.choice(list(BANDS_HZ), p=list(BANDS_HZ.values())))
    clip = real.clips[rng.choice(len(real.clips), p=real.chances)] if rng.chance(real.share) else None
    scene = Scene(rng, max(band_hz, _band_of(clip)) if clip else band_hz)
    scene.fixed_snr_db = only[1] if only else None
    clip_is_background = clip is not None and rng.chance(0.7 if clip.verdicts.get("vessel") else 0.3)
    gale = rng.chance(GALE_SHARE) and not clip_is_background
    backgrounds, lookalikes = (BACKGROUNDS | GALE, LOOKALIKES | GALE_LOOKALIKES) if gale else (BACKGROUNDS, LOOKALIKES)
    steady = [sea.wind, *(source for source, share in backgrounds.items() if rng.chance(share))]
    # Fewer beside a real clip, since nothing can measure whether they drown its labelled sound.
    lookalike_scale = rng.pick(0, 0.2, 0.5) if clip else rng.pick(0.3, 1, 1, 1.4)
    passing = [source for source, share in lookalikes.items() if rng.chance(share * lookalike_scale)]
    targets = [only[0]] if only else _draw_classes(rng, scene.band_hz)
    if clip:
        targets = [source for source in targets if rng.chance(0.3 if 1 in clip.verdicts.values() else 0.8)]
    early = (sea.shrimp, vessels.vessel)  # they raise the background that the others are set against
    sources = [] if clip_is_background else steady
    sources += sorted(passing + targets, key=lambda source: source not in early)
    if clip and clip_is_background:
        real_clips.as_background(scene, clip)
        sources = [source for source in sources if source not in early or 1 not in clip.verdicts.values()]
    for source in sources:
        source(scene)
    if clip and not clip_is_background:
        real_clips.as_source(scene, clip)
    # Narrow recordings also arrive resampled to a usual rate.
    rate_hz = rng.pick(96_000, scene.rate_hz) if rng.chance(0.3) else 2 * int(scene.band_hz)
    audio, loss_db = recorder.record(scene, rate_hz)
    # A file's tail and a clip that is cut close are mirrored out to a frame, so half their sounds run backwards.
    kept_share = rng.uniform(1 / 3, 1) if not only and rng.chance(0.05 if clip else MIRRORED_SHARE) else 1
    audio = mirror_out(audio[: round(kept_share * len(audio))], len(audio))
    labels, maps = label_scene(scene, loss_db, real.classes, kept_share)
    marks = np.concatenate([each.ravel() for each in maps.values()])
    if not only and rng.chance(0.02):
        _drop_out(rng, audio)
        lasting = np.isin([*real.classes, *VESSEL_KINDS], ["vessel", ENGINE]) & (vessels.vessel in sources)
        marks[:] = labels[(labels == 1) & ~lasting] = np.nan
    labels, kinds = np.split(labels, [len(real.classes)])
    return Example(audio, rate_hz, labels, kinds, tuple(source.__name__ for source in sources), marks, clip is not None)


def _band_of(clip: RealClip) -> int:
    """A narrower recorder might cut off the very sound that is labelled."""
    return min(band_hz for band_hz in BANDS_HZ if band_hz >= min(max(clip.rate_hz / 2, 16_000), TOP_HZ))


def _draw_classes(rng: Rng, band_hz: float) -> list[Source]:
    sources: list[Source] = []
    if rng.chance(0.22):
        sources.append(vessels.vessel)
    if rng.chance(0.14):
        sources.append(vessels.echo_sounder)
    whistling = band_hz >= 8000 and rng.chance(0.35)
    if whistling:
        sources += rng.pick(*[[whistles.whistles]] * 5, *[[whistles.calls]] * 4, [whistles.whistles, whistles.calls])
    if band_hz >= 12_000 and rng.chance(0.55 if whistling else 0.38):
        kinds = [clicks.dolphins] * 7 + [clicks.school] * 4 + [clicks.buzzes] * 2
        kinds += [clicks.sperm_whales] * (1 if whistling else 7)
        if band_hz > 40_000:
            kinds.append(clicks.beaked_whales)
        sources.append(rng.pick(*kinds))
        if rng.chance(_WITH_BUZZES.get(sources[-1], 0)):
            sources.append(clicks.buzzes)
    return sources


def _drop_out(rng: Rng, audio: Float32s) -> None:
    """Turn part of the audio to digital silence."""
    audio[int(len(audio) * rng.uniform(1 / 3, 1) * rng.pick(1, rng.uniform(0.1, 1))) :] = 0
    audio[:] = np.roll(audio, rng.pick(0, int(rng.integers(len(audio)))))
