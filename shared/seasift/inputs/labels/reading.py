"""Reads whatever the user gives as labels: tables, folders of label files, or a folder for each class."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from pathlib import Path

from seasift.core.encoding import decode_text
from seasift.core.errors import InvalidInputError
from seasift.inputs.archive.selection import AUDIO_SUFFIXES
from seasift.inputs.labels.audio_folder import AudioFolder, files_under
from seasift.inputs.labels.formats import aplose, audacity, clips, plain, raven
from seasift.inputs.labels.formats.rows import Context
from seasift.inputs.labels.marks import ABSENT, PRESENT, Extent, Mark, Target, Vocabulary
from seasift.inputs.labels.recordings import LabelledRecording
from seasift.inputs.labels.row_filter import RowFilter
from seasift.inputs.tables.grids import MAX_BYTES, is_text
from seasift.inputs.tables.reading import NoHeaderError, Table, all_faults, read_table

_LABEL_SUFFIXES = {".txt", ".csv", ".tsv", ".xlsx"}
ANY_OF_NOTE = (
    "Labels for any of several classes do not say which is there, so their frames are left out for those classes. "
    "Only a table of whole clips is evaluated by them."
)


@dataclass(frozen=True)
class LabelOptions:
    audio: Path | None = None  # by default the labels' own folder
    names: Sequence[str] = ()  # NAME=CLASS
    label_column: str | None = None
    rest_is_ambient: bool = False
    zone: tzinfo | None = None
    channel: int = 1
    gains: Sequence[str] = ()  # DB, or SOURCE=DB
    frame_s: float = 3
    where: Sequence[str] = ()  # COLUMN=VALUE, or COLUMN!=VALUE


@dataclass(frozen=True)
class LabelSet:
    recordings: list[LabelledRecording]
    classes: list[str]  # in order of priority
    absent_elsewhere: Collection[str | None]  # the classes that unlabelled time is without
    meaning: Callable[[str], str | None]  # of one of the user's names
    notes: list[str]
    targets: list[Target]  # what the labels' names ask about


def read_labels(
    paths: Sequence[Path], classes: Sequence[str], options: LabelOptions, *, new_classes: bool = False
) -> LabelSet:
    if options.audio and not options.audio.is_dir():
        raise InvalidInputError(f"--audio: there is no folder {options.audio}.")
    reader = _Reader(Vocabulary(classes, options.names, new_classes=new_classes), options)
    for path in paths:
        reader.add(path)
    reader.row_filter.require_matches()
    vocabulary = reader.vocabulary
    vocabulary.require_known(mark for marks in reader.marks.values() for mark in marks)
    names = {name for marks in reader.marks.values() for mark in marks for name in mark.verdicts}
    # Whoever marked only whistles has said nothing of clicks, in their clips or in the time between their marks.
    targets = set(map(vocabulary.target, names)) - {()} or {(name,) for name in vocabulary.classes}
    sought = {name for target in targets for name in target}
    recordings, faults = [], []
    for path, marks in sorted(reader.marks.items()):
        try:
            meant = [vocabulary.interpreted(mark, sought) for mark in marks]
            _refuse_contradictions(meant)
            recordings.append(LabelledRecording.of(path, meant, options.channel))
        except InvalidInputError as error:
            faults.append(str(error))
    if faults:
        raise all_faults(faults)
    if not any(each.marks or options.rest_is_ambient for each in recordings):
        raise InvalidInputError("The labels hold no labelled frames or sounds.")
    absent_elsewhere = sought if options.rest_is_ambient else ()
    notes = list(dict.fromkeys(reader.notes + reader.row_filter.notes))
    if any(len(target) > 1 for each in recordings for mark in each.marks for target in mark.targets):
        notes.append(ANY_OF_NOTE)
    recordings = _with_gains(recordings, options.gains)
    in_order = sorted(targets, key=lambda target: (-len(target), list(map(vocabulary.classes.index, target))))
    return LabelSet(recordings, vocabulary.classes, absent_elsewhere, vocabulary.meaning, notes, in_order)


class _Reader:
    def __init__(self, vocabulary: Vocabulary, options: LabelOptions) -> None:
        self.vocabulary, self._options = vocabulary, options
        # A recording whose label file is empty is here too: someone listened to it.
        self.marks: dict[Path, list[Mark]] = defaultdict(list)
        self.notes: list[str] = []
        self.row_filter = RowFilter(options.where)
        self._folders: dict[Path, AudioFolder] = {}

    def add(self, path: Path) -> None:
        if not path.exists():
            raise InvalidInputError(f"There are no labels at {path}.")
        root = self._options.audio or (path if path.is_dir() else path.parent)
        audio = self._folders.setdefault(root, AudioFolder(root, self._options.zone))
        if not path.is_dir():
            self._add_file(path, audio)
            return
        texts = files_under(path, _LABEL_SUFFIXES)
        files = [each for each in texts if "selections" in each.name.lower() or audio.beside(each)]
        for file in files:
            self._add_file(file, audio)
        if not files:
            self._add_class_folders(path, texts)
        elif others := sorted(set(texts) - set(files)):
            self.notes.append(f"{len(others)} files, such as {others[0].name}, are named after no recording: not read.")

    def _add_file(self, file: Path, audio: AudioFolder) -> None:
        if file.suffix.lower() in AUDIO_SUFFIXES:
            raise InvalidInputError(
                f"{file} is a recording. Give its labels, or a folder with a folder for each class."
            )
        how = self._options
        context = Context(file, audio, self.vocabulary, how.label_column, how.frame_s, how.rest_is_ambient, self.notes)
        with file.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
        try:
            if is_text(data) and (lines := audacity.lines_of(decode_text(data))) is not None:
                self._refuse_where("Audacity's labels" if lines else "Empty files")
                marks = audacity.read(lines, context)
            else:
                table, read = _table_and_reader(data)
                table = self.row_filter.apply(table, whole_recordings=how.rest_is_ambient)
                if how.where and not table.rows:
                    return  # its recording was not chosen, which is not to say that it is empty
                marks = read(table, context)
        except InvalidInputError as error:
            raise InvalidInputError(f"{file}: {error}") from None
        for mark in marks:
            self.marks[mark.path].append(mark)
        if not marks and (recording := audio.beside(file)):
            self.marks.setdefault(recording, [])

    def _refuse_where(self, what: str) -> None:
        if self._options.where:
            raise InvalidInputError(f"{what} have no columns for --where to choose by.")

    def _add_class_folders(self, root: Path, texts: list[Path]) -> None:
        found = files_under(root, AUDIO_SUFFIXES)
        if not found or any(clip.parent == root for clip in found):
            hint = f" If {texts[0].name} holds the labels, give that file." if texts else ""
            raise InvalidInputError(
                f"{root} must hold a folder of clips for each class, or label files named after their recordings "
                f"(with --audio, if those lie elsewhere).{hint}"
            )
        self._refuse_where("Folders of clips")
        for clip in found:
            name, *folders, _ = clip.relative_to(root).parts
            columns = {"site": folders[0]} if folders else {}
            mark = Mark(f"In {name}/", clip.resolve(), 0, math.inf, {name: PRESENT}, Extent.CLIP, columns=columns)
            self.marks[mark.path].append(mark)


def _table_and_reader(data: bytes) -> tuple[Table, Callable[[Table, Context], list[Mark]]]:
    try:
        table = read_table(data, [(*plain.START, "offset_s", raven.BEGIN), (*plain.FILE, raven.END)])
    except NoHeaderError as error:
        try:
            return read_table(data, [plain.FILE]), clips.read
        except NoHeaderError:
            raise error from None
    return table, raven.read if raven.is_raven(table) else aplose.read if aplose.is_aplose(table) else plain.read


def _refuse_contradictions(marks: list[Mark]) -> None:
    first: dict[tuple[float, float, str], Mark] = {}
    for mark in marks:
        for name, verdict in mark.verdicts.items():
            if math.isnan(verdict):
                continue
            other = first.setdefault((mark.start_s, mark.end_s, name), mark)
            if verdict != other.verdicts[name]:
                raise InvalidInputError(f"{other.origin} and {mark.origin} label the same time differently. Keep one.")
    for mark in marks:
        for target in mark.targets:
            others = {name: first.get((mark.start_s, mark.end_s, name)) for name in target}
            denials = [other for name, other in others.items() if other and other.verdicts[name] == ABSENT]
            if len(denials) == len(target):
                raise InvalidInputError(
                    f"{mark.origin} has {' or '.join(target)} at a time when "
                    f"{'it' if denials[0] is mark else denials[0].origin} has none of them. Correct one."
                )


def _with_gains(recordings: list[LabelledRecording], pairs: Sequence[str]) -> list[LabelledRecording]:
    """A source is a site, or a folder that its recordings lie under. A bare gain is for all the rest."""
    sources = [pair.casefold().rpartition("=")[0] for pair in pairs]
    for pair in sorted(pairs, key=lambda pair: "=" in pair):
        source, _, digits = pair.casefold().rpartition("=")
        if sources.count(source) > 1:
            raise InvalidInputError(f"--gain is given more than once for {source or 'all recordings'}. Keep one.")
        try:
            gain_db = float(digits.removesuffix("db"))
        except ValueError:
            gain_db = math.nan
        if not abs(gain_db) <= 120:
            raise InvalidInputError(f"--gain {pair}: write decibels up to 120, as in --gain 30 or --gain Tolsta=30.")
        chosen = {
            each
            for each in recordings
            if source in {"", *(name.casefold() for name in (each.columns.get("site", ""), *each.path.parent.parts))}
        }
        if not chosen:
            raise InvalidInputError(f"--gain {pair}: no recording has that site, or lies in a folder of that name.")
        recordings = [replace(each, gain_db=gain_db) if each in chosen else each for each in recordings]
    return recordings
