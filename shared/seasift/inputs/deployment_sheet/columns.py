"""Which column of a deployment sheet gives which setting, and which are the user's own notes."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

from seasift.inputs.deployment_sheet.description import described_by
from seasift.inputs.tables.cells import SECONDS, shown
from seasift.inputs.tables.reading import Column, Table, squash
from seasift.schemas.calibration import Calibration
from seasift.schemas.deployments import JobRequest
from seasift.schemas.description import DESCRIPTIVE

REQUIRED = ("site", "source")
FIELDS = [
    *(
        field
        for field in JobRequest.model_fields
        if field not in {"calibration", "thresholds", "unusable", *DESCRIPTIVE}
    ),
    *Calibration.model_fields,
]

DEGREES = ("deg", "degrees", "dd", "decimal", "decimal degrees", "wgs84")
# The numeric settings, with the units that may stand in a title's brackets or after a value.
UNITS = {
    "latitude": (*DEGREES, "n", "deg n", "degrees north"),
    "longitude": (*DEGREES, "e", "deg e", "degrees east"),
    "skip_s": SECONDS,
    "clock_offset_s": SECONDS,
    "clock_drift_s_per_day": ("s/day", "s/d", "s per day", "seconds per day"),
    "full_scale_db": ("db", "db re 1 upa", "db re 1 μpa"),
    "sensitivity_db": ("db", "db re 1 v/upa", "db re 1 v/μpa"),
    "peak_to_peak_volts": ("v", "volts", "vpp"),
    "gain_db": ("db",),
    "model_gain_db": ("db",),
}
_OTHER_NAMES = {"lat": "latitude", "lon": "longitude", "long": "longitude", "lng": "longitude", "tz": "timezone"}
_UNIT_ENDING = re.compile(r"_(s_per_day|s|db|volts)$")
_TIME_ENDINGS = ("_start", "_end", "_at")
_THRESHOLD = re.compile(r"(thresholds?)[\W_]+(.+?)[)\]]?|(.+?)[\W_]+(thresholds?)", re.IGNORECASE)

_NOTE_WORDS = {"note", "notes", "comment", "comments", "remark", "remarks", "description"}
# A column with such a word may well be meant as a setting, and ignoring it would change an answer.
_SETTING_WORD = re.compile(
    r"zone|offset|drift|clock|sensitiv|calib|thresh|volt|channel|pattern|skip|fullscale|inwater|latitu|longitu"
    r"|deployed|recover|retriev|coordinate|position|deploy(ment)?(date|time)|(start|end|stop)(date|time)"
)
_OFTEN_MISSPELT = ("threshold", "sensitivity", "calibration", "timezone", "latitude", "longitude")
_SETTING_ABBREVIATIONS = {
    *("tz", "utc", "gmt", "dst", "lat", "lon", "long", "lng", "gain", "cal", "sens", "vpp", "db", "ch", "chan"),
    *("start", "end", "begin", "stop", "from", "to", "until"),
}


@dataclass(frozen=True)
class Setting:
    column: Column
    field: str
    says_utc: bool = False
    class_name: str | None = None  # of a threshold
    unit: str = ""  # of a description's quantity
    doubt: int = 0  # of a description's title: the column with the least gives the field


def match_columns(table: Table) -> tuple[list[Setting], list[str]]:
    """The columns that give settings, and the faults of the header."""
    spellings = _spellings()
    settings: dict[tuple[str, str | None], Setting] = {}
    faults = []
    found = [(column, _setting(column, spellings)) for column in table.columns]
    for column, setting in sorted(found, key=lambda pair: pair[1].doubt if pair[1] else 0):
        if setting is None:
            if complaint := _mistaken(column, spellings):
                faults.append(f"Row {table.header_row}: the column {shown(column.title)} {complaint}.")
        elif (first := settings.setdefault((setting.field, setting.class_name), setting)) is not setting:
            if first.doubt < setting.doubt:
                continue
            titles = f"{shown(first.column.title)} and {shown(column.title)}"
            faults.append(f"Row {table.header_row}: {titles} both give {setting.field}. Keep one.")
    return list(settings.values()), faults


def _spellings() -> dict[str, str]:
    """Every accepted title, squashed together with its unit, and its field."""
    spellings: dict[str, str] = {}
    for name, field in {**{field: field for field in FIELDS}, **_OTHER_NAMES}.items():
        units = ("utc", "gmt") if field.endswith(_TIME_ENDINGS) else UNITS.get(field, ())
        titles = [name, *(stem + unit for stem in (name, _UNIT_ENDING.sub("", name)) for unit in units)]
        if field in Calibration.model_fields:
            titles += ["calibration" + title for title in titles]
        spellings |= {squash(title): field for title in titles}
    return spellings


def _setting(column: Column, spellings: dict[str, str]) -> Setting | None:
    spelling = squash(column.name) + column.unit
    if field := spellings.get(spelling):
        return Setting(column, field, says_utc=spelling.endswith(("utc", "gmt")))
    if described := described_by(column):
        return Setting(column, described[0], doubt=described[1], unit=described[2])
    match = _THRESHOLD.fullmatch(column.title)
    if match and not _is_note(column):
        # Capitals are the class's own only in a title that does not itself begin with one.
        class_name = match[2] if match[1] and match[1].islower() else (match[2] or match[3]).lower()
        return Setting(column, "thresholds", class_name=class_name)
    return None


def _is_note(column: Column) -> bool:
    return not _NOTE_WORDS.isdisjoint(column.name.split("_"))


def _mistaken(column: Column, spellings: dict[str, str]) -> str | None:
    if _is_note(column):
        return None
    advice = "If it is your own, put 'note' in its name"
    name = squash(column.name)
    for field in FIELDS:
        if name in (squash(field), squash(_UNIT_ENDING.sub("", field))):
            fault = "has a unit that is not read" if column.unit else "does not state its unit"
            return f"{fault}. Call it {field}, with values to match. {advice}"
    optional = {spelling: field for spelling, field in spellings.items() if field not in REQUIRED}
    if close := get_close_matches(name, optional, n=1, cutoff=0.8):
        return f"is not known; did you mean {optional[close[0]]}? {advice}"
    if _SETTING_WORD.search(name) or any(map(_suggests_setting, column.name.split("_"))):
        return f"looks like a setting but is none of {', '.join(FIELDS)}, threshold_CLASS. {advice}"
    return None


def _suggests_setting(word: str) -> bool:
    return word in _SETTING_ABBREVIATIONS or bool(get_close_matches(word, _OFTEN_MISSPELT, cutoff=0.8))
