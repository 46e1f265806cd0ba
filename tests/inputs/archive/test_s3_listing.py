"""A bucket's listing is whole and in byte order, whatever the server sends."""

import random
import resource

import pytest

from seasift.core.errors import UnavailableError
from seasift.inputs.archive.key_order import in_key_order
from seasift.inputs.archive.opening import open_source
from seasift.inputs.archive.sources import Entry
from tests.support.memory import peak_bytes


def shuffled_entries(count):
    return (Entry(f"mooring/{number * 7919 % count:0100}.wav", number, "v" * 32) for number in range(count))


def test_keys_come_in_byte_order(stand_in):
    keys = ["B.wav", "a-b.wav", "a.wav", "a/b.wav", "a0.wav", "é.wav", "\uff21.wav", "🐬.wav"]
    stand_in.objects, stand_in.page_size = dict.fromkeys(random.Random(1).sample(keys, len(keys)), b"a"), 3
    pages = []
    assert [entry.key for entry in open_source("s3://bucket", None).list(lambda: pages.append(1))] == keys
    assert len(pages) == 3


def test_a_key_that_is_listed_twice_counts_once_as_it_was_last():
    entries = [Entry("b", 1, "old"), Entry("a", 2, "v"), Entry("b", 3, "new")]
    assert list(in_key_order(entries)) == entries[1:]


@pytest.mark.parametrize("token", [None, 1])
def test_a_listing_that_cannot_be_continued_is_not_taken_for_the_whole(stand_in, token):
    stand_in.objects, stand_in.page_size = dict.fromkeys("abc", b"a"), 1
    stand_in.next_token = lambda end: token
    with pytest.raises(UnavailableError, match="part of its listing"):
        list(open_source("s3://bucket", None).list())


def test_the_entries_are_not_held_in_memory():
    def order():
        assert sum(1 for _ in in_key_order(shuffled_entries(10_000))) == 10_000

    assert peak_bytes(order) < 500_000


def test_a_full_temporary_folder_makes_the_scan_wait():
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(UnavailableError, match="temporary folder"):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, hard))
            list(in_key_order(shuffled_entries(50_000)))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))
