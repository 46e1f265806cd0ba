"""Finds the recording that a label is for: by its name, by the label file's name, or by its time."""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from functools import cache, cached_property
from pathlib import Path, PureWindowsPath

from seasift.acoustics.audio.header import read_file_header
from seasift.core.errors import BadFileError, InvalidInputError
from seasift.core.zones import utc_instants
from seasift.inputs.archive.names import UnclearZoneError, read_name
from seasift.inputs.archive.selection import AUDIO_SUFFIXES
from seasift.inputs.tables.cells import fold


def files_under(folder: Path, suffixes: set[str]) -> list[Path]:
    """The files with these suffixes, but no hidden ones, such as the `._` twins that macOS leaves."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    )


class AudioFolder:
    def __init__(self, root: Path, zone: tzinfo | None) -> None:
        self.root, self._zone = root, zone
        self.find = cache(self._find)

    def beside(self, labels: Path) -> Path | None:
        """The recording that a file such as `NAME.Table.1.selections.txt` or `NAME_labels.txt` is named after."""
        name = fold(labels.name)
        for end in range(len(name) - 1, 0, -1):
            if name[end] in "._- " and (found := self._by_name.get(name[:end])):
                return self._only([path for path in found if path.parent == labels.parent] or found, labels.name)
        return None

    def during(self, start: datetime, end: datetime) -> Iterator[tuple[Path, float, float]]:
        """Each recording that holds some of this time, with the seconds into it at which that starts and ends."""
        segments = self._segments
        last = bisect_right(segments, end, key=lambda segment: segment[0])
        for began, first_s, length_s, path in segments[max(0, last - 1000) : last]:
            from_s, to_s = (start - began).total_seconds(), (end - began).total_seconds()
            if from_s < length_s and (to_s > 0 or from_s == 0):
                yield path, first_s + max(from_s, 0), first_s + min(to_s, length_s)

    def _find(self, name: str) -> Path | None:
        """Find a recording by its path from here, or else by its name, since the path may be another computer's."""
        for spelling in (name, name.replace("\\", "/")):  # a table made on Windows
            if os.path.isfile(self.root / spelling):  # noqa: PTH113 - Path.is_file raises on an overlong name
                return (self.root / spelling).resolve()
        *folders, basename = [fold(part) for part in PureWindowsPath(name).parts] or [""]
        found = self._by_name.get(basename, [])
        near = [path for path in found if folders and fold(path.parent.name) == folders[-1]]
        return self._only(near or found, name) if found else None

    def _only(self, paths: list[Path], asked: str) -> Path:
        if len(paths) > 1:
            listed = " and ".join(str(path.relative_to(self.root)) for path in paths[:2])
            raise InvalidInputError(f"{asked} could be for {listed}. Narrow --audio to one of their folders.")
        return paths[0].resolve()

    @cached_property
    def _recordings(self) -> list[Path]:
        return files_under(self.root, AUDIO_SUFFIXES)

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for path in self._recordings:
            for name in (path.name, path.stem):
                found[fold(name)].append(path)
        return found

    @cached_property
    def _segments(self) -> list[tuple[datetime, float, float, Path]]:
        """Each segment's start, its offset in the file's audio, and its length."""
        segments = []
        for path in self._recordings:
            with suppress(BadFileError):
                header = read_file_header(path)
                start = header.start or self._start_by_name(path)
                for part in header.segments:
                    seconds = part.first_sample / header.rate_hz, (part.n_samples or 0) / header.rate_hz
                    segments.append((start + timedelta(seconds=part.offset_s), *seconds, path.resolve()))
        return sorted(segments)

    def _start_by_name(self, path: Path) -> datetime:
        try:
            stamp = read_name(path.name)
        except UnclearZoneError:
            raise InvalidInputError(
                f"These labels are placed by time, and what follows the time in {path.name} may be a zone. "
                "Rename it with a plain offset after the time, such as +0200 or _UTC-5."
            ) from None
        if stamp.tzinfo:
            return stamp
        if self._zone is None:
            raise InvalidInputError(
                f"These labels are placed by time, and the name {path.name} states no zone. Give --timezone."
            )
        if len(instants := utc_instants(stamp, self._zone)) != 1:
            raise InvalidInputError(f"{path.name} falls in a change of the clocks. Give --timezone as an offset.")
        return instants.pop()
