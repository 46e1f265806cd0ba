"""A simulated site, frame by frame, and new sounds to find in it. The model was never trained on these sounds."""

import numpy as np
from scipy import fft

from seasift.lab.simulate import clicks, mooring, other_animals, sea, vessels, whistles
from seasift.lab.simulate.rng import Rng
from seasift.lab.simulate.scene import LOW_TONE, PING, TONE, Scene, long_echoes
from seasift.lab.simulate.spectra import gains, hump
from seasift.lab.simulate.track import gate, overtones, swell

RATE_HZ, FRAMES_PER_FILE = 48_000, 50
SNR_DB = (18, 35)  # of a new sound, in its best band
# Each source's chance of lasting through a file, or of passing in a frame.
LASTING = {sea.waves: 0.3, vessels.far_traffic: 0.4, mooring.flow: 0.3, sea.rain: 0.1, sea.shrimp: 0.3}
LASTING |= {vessels.vessel: 0.1, other_animals.chorus: 0.05}
PASSING = {mooring.chain: 0.1, mooring.knocks: 0.05, mooring.rope: 0.02, whistles.whistles: 0.04, clicks.dolphins: 0.04}
PASSING |= {other_animals.drumming: 0.02, other_animals.seals: 0.005, other_animals.humpbacks: 0.01}
N_PASSING = 100  # of each; a frame takes one at a random time and level


class Site:
    def __init__(self, seed, *, is_busy=True):
        """One that is not busy has its weather, shrimp and vessels, and no passing sounds."""
        self.seed, self.passing, self.shares = seed, {}, PASSING if is_busy else {}
        for number, source in enumerate(self.shares):
            self.passing[source] = []
            for index in range(N_PASSING):
                source(scene := self._calm(Rng(seed, 0, number, index)))
                self.passing[source].append(fft.irfft(scene.spectrum))

    def _calm(self, rng):
        scene = Scene(Rng(self.seed), RATE_HZ / 2)
        sea.wind(scene)
        scene.rng = rng
        return scene

    def frames(self, file, n_frames=FRAMES_PER_FILE, sound=None):
        """A file's frames. With `sound`, each has one of that."""
        scene = self._calm(rng := Rng(self.seed, 1, file))
        for source in [source for source, share in LASTING.items() if rng.chance(share)]:
            source(scene)
        lasting, hiss = fft.irfft(scene.spectrum), gains(scene.hiss_db - 3, len(scene.spectrum))
        for _ in range(n_frames):
            scene.spectrum = rng.white(2 * len(hiss)).view(np.complex64) * hiss
            if sound:
                sound(scene)
            audio = fft.irfft(scene.spectrum) + np.roll(lasting, rng.integers(len(lasting)))
            for source in [source for source, share in self.shares.items() if rng.chance(share)]:
                passing = self.passing[source][rng.integers(N_PASSING)]
                audio += np.roll(passing, rng.integers(len(audio))) * np.float32(rng.lognormal(0, 0.5))
            yield audio / np.abs(audio).max()


def _add(scene, track, measure, **options):
    scene.add(track, measure, scene.rng.uniform(*SNR_DB), path=long_echoes(track), **options)


def _call(scene, contour_hz, length_s, n_harmonics, measure, repeats=1, interval_s=0):
    rng, track = scene.rng, scene.track()
    stretch, pitch = rng.lognormal(0, 0.08), rng.lognormal(0, 0.04)
    start_s = rng.uniform(0, max(0.1, 3 - length_s - (repeats - 1) * interval_s))
    for index in range(repeats):
        sound = track.tone(pitch * contour_hz, stretch * length_s, overtones(rng, n_harmonics, 5, 3), swell(rng, 1))
        track.put(start_s + stretch * index * interval_s, sound)
    _add(scene, track, measure)


def _pulses(scene, peak_hz, interval_s, length_s, decay_s, measure):
    rng, track = scene.rng, scene.track()
    times_s = rng.uniform(0, 3 - length_s) + rng.beats(interval_s * rng.lognormal(0, 0.08), length_s, jitter=0.02)
    for time_s in times_s:
        track.put(time_s, track.burst(decay_s / 3, decay_s), rng.lognormal(0, 0.15))
    _add(scene, track, measure, colour_db=hump(peak_hz * rng.lognormal(0, 0.05), 20, 20))


def pod_call(scene):
    _call(scene, np.interp(np.arange(100), [0, 15, 60, 66, 99], [700, 1200, 1250, 2100, 1900]), 1.1, 9, TONE)


def pulse_train(scene):
    _pulses(scene, 130, 0.4, 2.9, 0.02, LOW_TONE)


def scarer(scene):
    track = scene.track()
    for index, time_s in enumerate(scene.rng.uniform(0, 0.8) + 0.11 * np.arange(20)):
        track.put(time_s, track.tone(np.full(2, 8000 + 700 * (index % 5)), 0.008, np.ones(1), gate(0.2)))
    _add(scene, track, PING)


def fish_croak(scene):
    _pulses(scene, 750, 0.013, 0.5, 0.002, LOW_TONE)


def upcall(scene):
    _call(scene, 90 + 120 * np.linspace(0, 1, 100) ** 2, 1, 2, LOW_TONE)


def quacks(scene):
    _call(scene, np.linspace(190, 120, 100), 0.12, 3, LOW_TONE, repeats=6, interval_s=0.32)


def looped_whistle(scene):
    _call(scene, 6000 + 1200 * np.sin(np.linspace(0, 30, 300)) + np.linspace(0, 3000, 300), 1.3, 2, TONE)


def modem(scene):
    track = scene.track()
    for time_s in scene.rng.uniform(0, 1.5) + 0.25 * np.arange(6):
        track.put(time_s, track.tone(np.array([14_000, 19_000]), 0.06, np.ones(1), gate(0.1)))
    _add(scene, track, PING)


def rattle(scene):
    _pulses(scene, 3500, 0.07, 1.5, 0.004, PING)


def groan(scene):
    _call(scene, np.linspace(420, 300, 100), 2, 6, LOW_TONE)


TUNED_ON = (pod_call, pulse_train, scarer, fish_croak)  # the method was chosen on these, at site 1
UNSEEN = (upcall, quacks, looped_whistle, modem, rattle, groan)
