"""The same sounds, each in several seas and on several recorders, to learn what of a frame belongs to its sound."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cache
from typing import NamedTuple

from seasift.core.arrays import Float32s
from seasift.lab.simulate import clicks, mooring, real_clips, recorder, sea, vessels
from seasift.lab.simulate.invented import invented_sound
from seasift.lab.simulate.mixing import BACKGROUNDS, LOOKALIKES, TARGETS, Source
from seasift.lab.simulate.real_clips import RealClip
from seasift.lab.simulate.rng import Rng
from seasift.lab.simulate.scene import Scene

_SOURCES = (*LOOKALIKES, *TARGETS, *TARGETS, vessels.vessel, vessels.vessel)
_CLUTTER: dict[Source, float] = {
    sea.shrimp: 0.25,
    vessels.vessel: 0.06,
    mooring.chain: 0.08,
    mooring.knocks: 0.04,
    recorder.electronics: 0.08,
    clicks.dolphins: 0.02,
}
_BANDS_HZ = (24_000, 24_000, 24_000, 22_050, 16_000, 12_000, 48_000)
_FIRST_CLIP, _FIRST_EMPTY, _FIRST_INVENTED = 50_000, 60_000, 100_000  # each sound's number seeds it
NO_SOUND = -1


class Rendition(NamedTuple):
    audio: Float32s
    rate_hz: int
    sound: int
    kind: str  # empty for an invented sound, which is of no kind


class Counts(NamedTuple):
    seas: int
    simulated: int
    invented: int


def renditions(counts: Counts, clips: Sequence[RealClip | None] = ()) -> Iterator[Rendition]:
    """Each simulated and invented sound twice, each real clip four times, and as many empty frames as seas."""
    sea_at = cache(_sea)

    def begin(sound: int, turn: int) -> Scene:
        rng = Rng(19, sound, turn)
        scene = copy(sea_at(int(rng.integers(counts.seas))))
        scene.spectrum, scene.rng, scene.events, scene.doubtful = scene.spectrum.copy(), rng, [], set()
        return scene

    for sound, clip in enumerate(clips, _FIRST_CLIP):
        for turn in range(4 if clip else 0):
            scene = begin(sound, turn)
            assert clip
            if clip.verdicts.get("vessel") or scene.rng.chance(0.3):
                real_clips.as_background(scene := Scene(scene.rng, scene.band_hz), clip)
            else:
                real_clips.as_source(scene, clip)
            yield _record(scene, sound, clip.kind)
    for sound in range(counts.simulated):
        for turn in range(2):
            scene, source = begin(sound, turn), _SOURCES[sound % len(_SOURCES)]
            rng, scene.rng = scene.rng, Rng(20, sound)
            source(scene)
            scene.rng = rng
            yield _record(scene, sound, source.__name__)
    for index in range(counts.seas):
        yield _record(begin(_FIRST_EMPTY + index, 0), NO_SOUND, "empty")
    for sound in range(_FIRST_INVENTED, _FIRST_INVENTED + counts.invented):
        for turn in range(2):
            invented_sound(sound)(scene := begin(sound, turn))
            yield _record(scene, sound, "")


def _sea(index: int) -> Scene:
    rng = Rng(21, index)
    scene = Scene(rng, rng.pick(*_BANDS_HZ))
    for source in [sea.wind, *(source for source, share in BACKGROUNDS.items() if rng.chance(share))]:
        source(scene)
    for source, share in _CLUTTER.items():
        if rng.chance(share):
            source(scene)
    return scene


def _record(scene: Scene, sound: int, kind: str) -> Rendition:
    scene.clip_verdicts = {}  # as with a real clip, the recorder must not filter the sound away
    rate_hz = 2 * int(scene.band_hz)
    return Rendition(recorder.record(scene, rate_hz)[0], rate_hz, sound, kind)
