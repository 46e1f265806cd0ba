"""How much memory a piece of work holds at once."""

import tracemalloc


def peak_bytes(work):
    """The less of two runs.

    Now and then Python moves its whole table of interned strings, to which each path adds. That takes megabytes in a
    process that has imported much, and it does not happen twice in a row.
    """
    peaks = []
    for _ in range(2):
        tracemalloc.start()
        try:
            work()
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    return min(peaks)
