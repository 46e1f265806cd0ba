"""The columns of a deployment sheet that describe it for submissions, under the titles that people give them."""

import re
from dataclasses import replace

from seasift.inputs.tables import cells
from seasift.inputs.tables.cells import Cell
from seasift.inputs.tables.reading import Column, squash

_METRES = {
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("ft", "foot", "feet"), 0.3048),
    **dict.fromkeys(("fm", "fathom", "fathoms"), 1.8288),
}
_SECONDS = {**dict.fromkeys(cells.SECONDS, 1.0), **dict.fromkeys(("min", "mins", "minutes"), 60.0)}
# For each quantity, what one of each unit comes to in the field's own.
_SCALES = {
    "water_depth_m": _METRES,
    "recorder_depth_m": _METRES,
    "recording_duration_s": _SECONDS,
    "recording_interval_s": _SECONDS,
}
_RECORDER = "(recorder|instrument|(recording)?device|logger)"
_SERIAL = "(serial(number|no|nr|num)?|sn)"
_CONTACT = "(contact|(data)?poc|points?ofcontact)"
_LEAD = "(pi|principalinvestigator)"
# Patterns for squashed titles, the surest first. Of two columns for one field, the less sure is the user's own.
_TITLES = {
    "deployment_code": ["deploymentcode", "deployment(id|name)"],
    "water_depth_m": ["(deployment)?waterdepth", "(bottom|seabed|seafloor|site|station)depth", "depth"],
    "recorder_depth_m": ["hydrophonedepth", f"{_RECORDER}depth", "sensordepth"],
    "recorder_type": [f"{_RECORDER}type(code)?", f"{_RECORDER}(model|make|make(and)?model)", _RECORDER],
    "recorder_serial": [f"({_RECORDER}|soundtrap|unit){_SERIAL}", _SERIAL, f"{_RECORDER}(id|code)"],
    "recording_duration_s": ["recordingduration"],
    "recording_interval_s": ["recordinginterval"],
    "platform": ["(deployment)?platformtype(code)?", "platform", "mooringtype"],
    "project": ["project(name|title)?", "program(me)?"],
    "funding": ["(project)?funding(source|agency)?", "funders?|fundedby"],
    "organisation": ["organi[sz]ation(name)?", "institut(e|ion)|(datapoc)?affiliation|dataowner"],
    "organisation_code": ["(deployment)?organi[sz]ationcode", "(institution|org)code"],
    "contact": [f"{_CONTACT}(name|person)?", f"{_LEAD}(name)?"],
    "contact_email": [f"{_CONTACT}s?email(address)?", "email(address)?", f"{_LEAD}email"],
    "licence": ["datalicen[cs]e", "licen[cs]e"],
}
_FROM_THE_SURFACE = re.compile(r"(below(the)?(sea)?(surface|level)|bsl)$")
_NAME_AND_EMAIL = re.compile(r"(.*?)[\s,;<(]*([^\s,;<(@]+@[^\s,;>)@]+)[>)]?")


def described_by(column: Column) -> tuple[str, int, str] | None:
    """Return the field that a column gives, how doubtful its title is (0 is the surest), and its unit."""
    for field, patterns in _TITLES.items():
        for doubt, pattern in enumerate(patterns):
            units = "|".join(_SCALES.get(field, ()))
            if match := re.fullmatch(f"(?:{pattern})(?:in)?(?P<unit>{units})?", squash(column.name)):
                return field, doubt, _FROM_THE_SURFACE.sub("", (match["unit"] or "") + column.unit)
    return None


def read_description(cell: Cell, field: str, unit: str) -> dict[str, object]:
    """Return the fields that a cell gives: its column's, and with a contact perhaps the email too."""
    if field in _SCALES:
        return {field: _quantity(cell, field, unit)}
    words = " ".join(cells.text(cell).split())  # a cell may hold line breaks
    if field == "recorder_serial" and re.fullmatch(r"\d[.,]\d+E\+\d+", words):
        raise cell.fault("was rounded by the spreadsheet; format the cell as text, and type it again")
    if field == "recorder_serial" and re.fullmatch(r"\d+[.,]0|\d{1,3}(?:[ ,.']\d{3})+", words):
        words = re.sub(r"[.,]0$|\D", "", words)  # it was formatted as a number
    if field == "contact" and words.count("@") == 1 and (match := _NAME_AND_EMAIL.fullmatch(words)):
        return {"contact_email": match[2]} | ({"contact": match[1]} if match[1] else {})
    return {field: words}


def _quantity(cell: Cell, field: str, column_unit: str) -> float:
    scales, example = _SCALES[field], "(m) or (ft)" if field.endswith("_m") else "(s) or (min)"
    ending = re.search(r"[a-z]*$", cells.fold(cells.text(cell))[-20:])
    cell_unit = ending[0] if ending else ""
    # No depth is known to the millimetre, so 1.250 is taken for a decimal only if other numbers bear that out.
    amount = cells.number(replace(cell, decimal_mark=cell.decimal_mark or "neither"), units=scales)
    if column_unit and column_unit not in scales:
        raise cell.fault(f"is under a unit that is not read; use {example}")
    if not (cell_unit or column_unit):
        raise cell.fault(f"has no unit; add {example} to the column's title")
    if column_unit and cell_unit and scales[column_unit] != scales[cell_unit]:
        raise cell.fault("is not in the unit that its column states")
    # Charts give depths as heights, which are negative.
    return round((abs(amount) if field.endswith("_m") else amount) * scales[cell_unit or column_unit], 3)
