import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seasift.acoustics.models.framing import FrameCutter, Framing
from tests.support.default_model import default_model

framings = st.integers(1, 40).flatmap(
    lambda size: st.builds(Framing, st.just(size), st.integers(1, 60), st.integers(1, size))
)


@pytest.mark.parametrize(
    ("seconds", "ends_s"),
    [(0, []), (0.999, []), (1, [1]), (2, [2]), (3.002, [3]), (4, [3, 4]), (10.5, [3, 6, 9, 10.5])],
)
def test_a_tail_of_a_second_counts_its_true_length(seconds, ends_s):
    starts, ends = Framing.of(default_model().card, 48_000).bounds(round(seconds * 48_000))
    assert (ends / 48_000).tolist() == ends_s
    assert (starts / 48_000).tolist() == [3 * n for n in range(len(ends_s))]


def test_short_hops_do_not_drift():
    card = default_model().card.model_copy(update={"hop_s": 0.1})
    starts, ends = Framing.of(card, 44_100).bounds(1200 * 44_100)
    assert starts[11_900] == 1190 * 44_100
    assert ends[-1] == 1200 * 44_100


@settings(derandomize=True, max_examples=300)
@given(framings, st.integers(0, 300))
def test_frames_leave_out_less_than_a_tail(framing, n):
    starts, ends = framing.bounds(n)
    assert starts.tolist() == [index * framing.hop_samples for index in range(framing.count(n))]
    assert (ends <= n).all()
    assert (ends - starts >= framing.min_tail_samples).all()
    assert (ends - starts)[:-1].tolist() == [framing.frame_samples] * (len(starts) - 1)
    covered = max(len(starts) * framing.hop_samples, ends.max(initial=0))
    assert n - covered < framing.min_tail_samples


@settings(derandomize=True, max_examples=300)
@given(framings, st.integers(0, 300), st.lists(st.integers(0, 300), max_size=8))
def test_streaming_cuts_the_frames_that_bounds_names(framing, n, cuts):
    audio, cutter = np.arange(n, dtype=np.float32), FrameCutter(framing)
    frames = [frame.copy() for frame in cutter.frames(np.split(audio, sorted(cuts)))]
    assert cutter.n_samples == n
    for frame, start, end in zip(frames, *framing.bounds(n), strict=True):
        assert len(frame) == framing.frame_samples
        assert frame[: end - start].tolist() == audio[start:end].tolist()
        assert set(frame) == set(audio[start:end])
