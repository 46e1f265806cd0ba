"""What a scan learns of a file, and whether two such records are of one recording. No I/O."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple

from seasift.acoustics.audio.header import Segment
from seasift.acoustics.audio.identity import PLAIN, UNREADABLE, checks_conflict, sound_alike
from seasift.core.text import printable
from seasift.inputs.archive.survey import SurveyedFile

OUT_OF_REACH = "out_of_reach"
HARP_FLAGS = frozenset({"harp_gain", "harp_rate"})  # its samples are rightly read only with its HARP table


def key_to_bytes(key: str) -> bytes:
    return key.encode("utf-8", "surrogateescape")


def key_from_bytes(key: bytes) -> str:
    return key.decode("utf-8", "surrogateescape")


def stem_of(key: bytes) -> str:
    return PurePosixPath(key_from_bytes(key)).stem.casefold()


def suffix_of(key: bytes) -> bytes:
    return key.rpartition(b".")[2].lower()


class FileRecord(NamedTuple):
    """What a scan learned of a file. All fields but the last are columns of `recordings`."""

    key: bytes
    file: str
    version: str
    survey_version: str
    size_bytes: int
    rate_hz: int | None
    channels: int | None
    encoding: str | None
    duration_s: float | None
    n_samples: int | None
    identity: str | None
    sketch: bytes | None
    spots: str | None
    md5: str | None
    fingerprint: str | None
    stamp: datetime | None
    stamp_origin: str | None
    serial: str | None
    flags: list[str]
    problem: str | None
    unsupported: str | None
    segments: tuple[Segment, ...] = ()

    @classmethod
    def of(cls, found: SurveyedFile) -> "FileRecord":
        header = found.header
        return cls(
            key=key_to_bytes(found.entry.key),
            file=printable(found.entry.key),
            version=found.entry.version,
            survey_version=found.version,
            size_bytes=found.entry.size_bytes,
            rate_hz=header.rate_hz if header else None,
            channels=header.channels if header else None,
            encoding=header.encoding if header else None,
            duration_s=header.duration_s if header else None,
            n_samples=found.n_samples,
            identity=found.identity,
            sketch=found.sketch,
            spots=found.spots,
            md5=found.md5,
            fingerprint=found.fingerprint,
            stamp=found.start,
            stamp_origin=found.start_origin,
            serial=found.serial and printable(found.serial),
            flags=list(header.flags) if header else [],
            problem=found.problem and printable(found.problem),
            unsupported=found.left_out,
            segments=header.segments if header else (),
        )


def same_audio(old: FileRecord, new: FileRecord) -> bool:
    """Whether nothing that is known of their samples tells them apart."""
    if not new.rate_hz:
        return False
    if old.identity and new.identity:
        lengths = {old.n_samples, new.n_samples} - {None}
        return old.identity == new.identity and len(lengths) < 2 and not checks_conflict(old, new)
    # One was stored before recordings had identities, and its file may be gone by now; or it cannot be decoded.
    if suffix_of(old.key) == suffix_of(new.key):
        return old.fingerprint == new.fingerprint and (bool(old.fingerprint) or old.size_bytes == new.size_bytes)
    forms = {(stem_of(each.key), each.rate_hz, each.channels, each.encoding, each.n_samples) for each in (old, new)}
    return len(forms) == 1 and new.n_samples is not None and len({old.serial, new.serial} - {None}) < 2


def may_succeed(old: FileRecord, new: FileRecord) -> bool:
    """Whether a namesake with other samples is from the same recorder, in another format, and no worse a copy."""
    is_whole = new.spots != UNREADABLE and (new.duration_s or 0) >= (old.duration_s or 0) - 1
    is_rival = suffix_of(old.key) == suffix_of(new.key) or len({old.serial, new.serial} - {None}) == 2
    return is_whole and not is_rival and (new.rate_hz or 0) >= (old.rate_hz or 0)


def is_converted(old: FileRecord, new: FileRecord) -> bool:
    """Whether it is the same sound sample for sample, at another depth or gain."""
    same_form = (old.n_samples, old.channels) == (new.n_samples, new.channels)
    return same_form and old.identity != new.identity and sound_alike(old.sketch, new.sketch)


def with_times_of(old: FileRecord, new: FileRecord) -> FileRecord:
    """Keep the old times of the same audio if its log or header has been lost: what that said is still true."""
    if new.stamp or not old.stamp or (old.rate_hz != new.rate_hz and "harp_rate" not in old.flags):
        return new
    timing = {name: getattr(old, name) for name in ("stamp", "stamp_origin", "rate_hz", "duration_s", "segments")}
    flags = [flag for flag in old.flags if flag != OUT_OF_REACH]
    flags += [flag for flag in new.flags if flag not in {*flags, "unplaced_gaps"}]
    return new._replace(**timing, flags=flags, serial=new.serial or old.serial)


def carried_over(old: FileRecord, new: FileRecord) -> FileRecord | None:
    """The record under which the scores of this same audio still hold, or None if it must be scored again."""
    new = with_times_of(old, new)
    if old.rate_hz != new.rate_hz or not (old.identity or old.fingerprint or old.version == new.version):
        return None
    if HARP_FLAGS.intersection(old.flags) != HARP_FLAGS.intersection(new.flags):
        return None
    if None in (old.n_samples, new.n_samples) and len(old.segments) == len(new.segments) == 1:
        return new  # a FLAC need not state its length
    return new if old.segments == new.segments else None


def pair_up(
    gone: Mapping[int, FileRecord], present: Mapping[int, FileRecord], came_later: Callable[[int, int], bool]
) -> Iterator[tuple[int, int]]:
    """Give files that have gone a present file each that holds the same audio, namesakes first.

    Under another name it must have come later. Files that were listed together are two recordings, however alike.
    """
    gone, present = dict(gone), dict(present)
    # Where only its name vouches for a file, a name that has gone and another that has come may be a shift of all.
    old_stems, new_stems = ({stem_of(file.key) for file in files.values() if file.rate_hz} for files in (gone, present))
    names_are_stable = old_stems <= new_stems or new_stems <= old_stems

    def is_proven(old: FileRecord, new: FileRecord) -> bool:
        by_name_alone = suffix_of(old.key) != suffix_of(new.key) and not (_unless_plain(old.identity) and new.identity)
        return same_audio(old, new) and (names_are_stable or not by_name_alone)

    for match_key, is_name in _MATCH_KEYS:
        by_key = defaultdict[Hashable, list[int]](list)
        for new_id in sorted(present, key=lambda each: present[each].key):
            by_key[match_key(present[new_id])].append(new_id)
        by_key.pop(None, None)
        for old_id in sorted(gone, key=lambda each: gone[each].key):
            candidates = by_key.get(match_key(gone[old_id]), [])
            for new_id in candidates:
                if (is_name or came_later(new_id, old_id)) and is_proven(gone[old_id], present[new_id]):
                    candidates.remove(new_id)
                    del gone[old_id], present[new_id]
                    yield old_id, new_id
                    break


def _unless_plain(digest: str | None) -> str | None:
    return None if digest is None or PLAIN in digest else digest


# What suggests that two files are one, from the strongest sign down, and whether it is their name.
_MATCH_KEYS: list[tuple[Callable[[FileRecord], Hashable], bool]] = [
    (lambda file: file.key, True),
    (lambda file: file.key.rpartition(b".")[0], True),
    (lambda file: stem_of(file.key), True),
    (lambda file: file.md5, False),
    (lambda file: _unless_plain(file.spots), False),
    (lambda file: _unless_plain(file.identity), False),
    (lambda file: file.fingerprint, False),
    (lambda file: file.version, False),
]
