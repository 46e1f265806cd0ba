import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from seasift.core.spans import SECOND_US, Spans

ORIGIN_US = 7_000_000_000 * SECOND_US


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 20))), st.sets(st.integers(0, 80), min_size=2))
def test_seconds_in_bins_equal_a_count_of_the_seconds_covered(spans, edges):
    edges = sorted(edges)
    covered = {second for start, length in spans for second in range(start, start + length)}
    starts, lengths = np.array(spans, np.int64).reshape(-1, 2).T * SECOND_US
    union = Spans.union_of(ORIGIN_US + starts, ORIGIN_US + starts + lengths)
    counted = [len(covered & set(range(start, end))) for start, end in itertools.pairwise(edges)]
    assert union.seconds_in(ORIGIN_US + SECOND_US * np.array(edges)).tolist() == counted


def test_sums_stay_exact_over_more_spans_than_an_int64_can_add_up():
    starts = ORIGIN_US + 10 * np.arange(100_000)
    assert Spans(starts, starts + 3).covered_before(starts[-1:] + 1).tolist() == [3 * 99_999 + 1]
