"""Which files of a listing are recordings, and which SoundTrap log belongs to each."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from seasift.inputs.archive.names import is_soundtrap
from seasift.inputs.archive.sources import Entry

# By suffix and not by content: a SoundTrap `.dwv` is a WAV too, of click snippets joined end to end.
AUDIO_SUFFIXES = {".wav", ".wave", ".bwf", ".rf64", ".bw64", ".w64", ".flac", ".aif", ".aiff", ".aifc"}
OTHER_AUDIO_SUFFIXES = {
    *(".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".wma", ".caf", ".au", ".wv", ".ape"),
    *(".wac", ".w4v", ".dsg", ".dtg", ".x3", ".x3a", ".mseed"),  # recorders' own formats
}
PACKED_SUFFIXES = {".zip", ".7z", ".rar", ".tar", ".tgz"}
UNFINISHED_SUFFIXES = {".part", ".partial", ".filepart", ".crdownload", ".tmp", ".temp"}
LOG_SUFFIX = ".log.xml"
MIN_UNNAMED_AUDIO_BYTES = 128 * 1024  # a second or so of audio, and more than a page of notes

# What a converter leaves of the old name: x.x.flac and x.wav.flac are both made from a WAV whose log is x.log.xml.
_EARLIER_SUFFIXES = re.compile(r"(?i)(?<=[^/])(?:\.x)?(?:\.wav)?\Z")
_LIKE_A_RECORDING = re.compile(r"(?i)^data[-_ ]?\d*\Z|\d{6}[-_T]?\d{6}")
_LIKE_A_DOCUMENT = re.compile(r"(?i)readme|licen[cs]e|copying|change|manifest|log\Z|sums?\Z")

_UNPACK_SUD = (
    "it is a packed SoundTrap archive with no WAV beside it; unpack it with Ocean Instruments' "
    "SoundTrap Host software and keep the .log.xml next to the .wav"
)
_ADD_SUFFIX = (
    "it has no suffix, and may be a recording that was interrupted before the recorder named it; "
    "if it is, name it with its start time and .wav, such as 20240131_235900.wav"
)

Family = dict[str, Entry]  # the files that share a stem, by suffix


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    log: Entry | None = None
    left_out: str | None = None


def select(listing: Iterable[Entry]) -> Iterator[Candidate]:
    """`listing` is in byte order, where keys that share a stem are neighbours, so only a few wait at any time.

    The exception is a stem in capitals that lacks its log or its audio. It waits for its spelling in small letters.
    """
    waiting: deque[tuple[str, str, Entry, dict[str, Family]]] = deque()
    spellings: dict[str, dict[str, Family]] = {}

    def release(next_key: str | None) -> Iterator[Candidate]:
        while waiting:
            stem, suffix, entry, families = waiting[0]
            last_stem = _lower_case(stem) if _lacks_partner(entry, suffix, families[stem]) else stem
            if next_key is not None and (next_key.startswith(last_stem + ".") or next_key < last_stem):
                return
            waiting.popleft()
            spellings.pop(_lower_case(stem), None)
            if candidate := _classify(entry, suffix, families[stem], _log_of(stem, families)):
                yield candidate

    for entry in listing:
        yield from release(entry.key)
        if not entry.key.rpartition("/")[2].startswith("._"):  # macOS's twins hold no audio
            stem, suffix = _split(entry.key)
            stem = _EARLIER_SUFFIXES.sub("", stem, count=1)
            families = spellings.setdefault(_lower_case(stem), {})
            families.setdefault(stem, {})[suffix] = entry
            waiting.append((stem, suffix, entry, families))
    yield from release(None)


def _split(key: str) -> tuple[str, str]:
    if key.lower().endswith(LOG_SUFFIX):
        return key[: -len(LOG_SUFFIX)], LOG_SUFFIX
    dot = key.rfind(".")
    return (key[:dot], key[dot:].lower()) if dot > key.rfind("/") else (key, "")


def _lower_case(stem: str) -> str:
    folder, slash, name = stem.rpartition("/")
    return folder + slash + name.lower()


def _lacks_partner(entry: Entry, suffix: str, family: Family) -> bool:
    if suffix == LOG_SUFFIX:
        return AUDIO_SUFFIXES.isdisjoint(family)
    return suffix in AUDIO_SUFFIXES and LOG_SUFFIX not in family and is_soundtrap(entry.key)


def _log_of(stem: str, families: dict[str, Family]) -> Entry | None:
    """Its own, or else one in another letter case that has no recording of its own."""
    usable = [families[stem], *(family for family in families.values() if AUDIO_SUFFIXES.isdisjoint(family))]
    return next((family[LOG_SUFFIX] for family in usable if LOG_SUFFIX in family), None)


def _may_be_unnamed_audio(entry: Entry) -> bool:
    """By its name and size alone, so that a rescan opens no such file."""
    name = entry.key.rpartition("/")[2]
    if not entry.size_bytes or _LIKE_A_DOCUMENT.search(name):
        return False
    return entry.size_bytes >= MIN_UNNAMED_AUDIO_BYTES or _LIKE_A_RECORDING.search(name) is not None


def _classify(entry: Entry, suffix: str, family: Family, log: Entry | None) -> Candidate | None:
    if suffix in AUDIO_SUFFIXES or entry.key.endswith("/"):
        return Candidate(entry, log=log)
    if re.fullmatch(r"(\.\d{12})?", suffix):  # a SoundTrap's stamp follows a dot
        return Candidate(entry, left_out=_ADD_SUFFIX) if _may_be_unnamed_audio(entry) else None
    if AUDIO_SUFFIXES & family.keys():
        return None  # the same recording is here in a form that we read
    if suffix == ".sud":
        return Candidate(entry, left_out=_UNPACK_SUD)
    if suffix in OTHER_AUDIO_SUFFIXES:
        return Candidate(entry, left_out=f"{suffix} audio is not read; convert it to WAV or FLAC")
    inner = _split(_split(entry.key)[0])[1]
    if suffix in UNFINISHED_SUFFIXES and inner in AUDIO_SUFFIXES:
        return Candidate(entry, left_out=f"it looks like an unfinished copy; copy it again, or remove {suffix}")
    if suffix in PACKED_SUFFIXES or (
        suffix in (".gz", ".bz2", ".xz", ".zst") and inner in AUDIO_SUFFIXES | PACKED_SUFFIXES
    ):
        return Candidate(entry, left_out="it is a packed archive; unpack it if it holds recordings")
    return None
