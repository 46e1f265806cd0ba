"""Audacity's label files: start, end and text, with an optional line of frequencies after each."""

import re
from dataclasses import replace

from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.formats.rows import Context
from seasift.inputs.labels.marks import PRESENT, Mark
from seasift.inputs.tables.cells import shown

_NUMBER = r'"?(-?\d+(?:[.,]\d*)?(?:[eE][-+]?\d{1,2})?)"?'
_LABEL = re.compile(rf"\s*{_NUMBER}[\t ]+{_NUMBER}(?:[\t ]+(.*))?")
_BAND = re.compile(rf"\\[\t ]+{_NUMBER}[\t ]+{_NUMBER}\s*")


def lines_of(text: str) -> list[tuple[int, str]] | None:
    """The lines that are not blank, with their numbers, or None if this is some other kind of file."""
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    return None if lines and not _LABEL.fullmatch(lines[0][1]) else lines


def read(lines: list[tuple[int, str]], context: Context) -> list[Mark]:
    path = context.matching_recording()
    marks: list[Mark] = []
    for number, line in lines:
        match = _BAND.fullmatch(line) or _LABEL.fullmatch(line)
        if match is None:
            raise InvalidInputError(f"Row {number}: {shown(line)} is not a start, an end and a label, between tabs.")
        first, second = (float(each.replace(",", ".")) for each in match.group(1, 2))
        if match.re is _BAND:
            marks[-1] = replace(marks[-1], band_hz=(first, second) if 0 <= first <= second else None)
        elif 0 <= first <= second:
            name = re.sub(r'^"([^"]*)"$', r"\1", (match[3] or "").strip())  # as R's write.table quotes text
            marks.append(Mark(context.origin(number), path, first, second, {name: PRESENT}))
        else:
            raise InvalidInputError(f"Row {number}: the label starts before the recording, or ends before it starts.")
    return marks
