"""What follows the time in a name: a zone that is clear, or text that may be one."""

import re
from datetime import UTC, timedelta, timezone
from functools import cache
from zoneinfo import available_timezones

# None is read: BST, CST, EST and IST each stand for several offsets, and WEST or CAT may be no zone at all.
_ABBREVIATIONS = (
    "ACDT ACST ADT AEDT AEST AKDT AKST AST AWST AZOST AZOT BRST BRT BST CDT CEDT CEST CET CHST CLST CLT CST CVT EDT "
    "EEST EET EST FJT FKST FKT GST HADT HAST HDT HKT HST ICT IDT IST JST KST MDT MESZ MEZ MSK MST MUT MVT MYT NCT NDT "
    "NST NZDT NZST NZT PDT PGT PHT PKT PST SAST SGT SST TRT UCT UYT WGT WIB WITA"
).replace(" ", "|")
_ONLY_IN_CAPITALS = "ART CAT COT CT EAT ET MET MT PET PT TU UT VET WAT WEST WET WIT".replace(" ", "|")
_AREAS = "Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Canada|Europe|Indian|Pacific|US"
_UTC = r"(?i:UTC|GMT|Zulu)"
_HOURS, _MINUTES = r"(?:0\d|1[0-4])", r"(?:00|30|45)"
_ENDS = r"(?![\dA-Za-z:])"

# Hours alone must not be the first half of +05_30 or +5.5.
OFFSET = rf"[+-](?:\d\d:?[0-5]\d|\d\d?[-_.:h]{_MINUTES}|\d\d?(?![.,:]\d))(?!\d)"

# What a tool that allows no + in names makes of OSEkit's _500000+0200. Elsewhere such digits are a counter.
UNSIGNED_OFFSET = re.compile(rf"_({_HOURS}{_MINUTES}){_ENDS}", re.ASCII)

_NAMED_OFFSET = re.compile(rf"[-_ .(\[]*{_UTC}[_ ]?(?P<offset>{OFFSET})h?{_ENDS}", re.ASCII)
_BARE_OFFSET = re.compile(rf"(?P<apart>[_ (\[]*)(?P<offset>[+-]{_HOURS}:?{_MINUTES}){_ENDS}", re.ASCII)
_PLAIN_UTC = re.compile(
    rf"(?:[Zz]|_Z(?!\d))(?![A-Za-z]|\+\d|-{_HOURS}:?{_MINUTES}{_ENDS})"
    rf"|[-_ .(\[]*{_UTC}(?![A-Za-z]|\d|[_ ]*(?:[+\u00b1\u2212\u2013-]|(?i:[mp]|minus|plus)_?)\d"
    rf"|[_ ](?:\d\d?|{_HOURS}{_MINUTES}){_ENDS})",
    re.ASCII,
)
_MAY_BE_A_ZONE = re.compile(
    # Straight after the time, or after digits that may be its fraction: -5, +530, m0500, or a + that became a space.
    rf"^(?:[.,]\d+|_\d{{3}}|_\d{{6}})?(?P<close>[_ ]?-(?:0?\d|1[0-2])(?:[-_.:h]?{_MINUTES}|h)?{_ENDS}"
    rf"|[+\u2212\u2013]\d+|[_ ]?[mp]{_HOURS}{_MINUTES}{_ENDS}| {_HOURS}:?{_MINUTES}{_ENDS})"
    rf"|(?<![A-Za-z])(?:{_UTC}(?:[_ ]?(?:[-+]|(?i:[mp]|minus|plus))\d+)?|(?i:{_ABBREVIATIONS}))(?![A-Za-z])"
    rf"|(?<![A-Za-z])(?:{_ONLY_IN_CAPITALS}|[Zz]|-{_HOURS}:?{_MINUTES}|(?i:minus|plus)_?\d{{1,4}}){_ENDS}"
    rf"|(?:[+\u2212]{_HOURS}:?{_MINUTES}|(?<![\dA-Za-z])\+\d\d?){_ENDS}"
    rf"|(?<![A-Za-z])(?=(?P<zone_name>(?:{_AREAS})[-_ .][A-Za-z][-_ A-Za-z]*))",
    re.ASCII,
)


def explicit_zone(rest: str, *, minus_is_offset: bool) -> timezone | None:
    """The zone with which `rest`, the text after a time, clearly begins.

    A bare -0500 could be a counter or an end time, so it counts only if `minus_is_offset`.
    """
    match = _NAMED_OFFSET.match(rest)
    if (bare := _BARE_OFFSET.match(rest)) and (minus_is_offset or bare["apart"] or bare["offset"][0] == "+"):
        match = bare
    if match:
        return offset_zone(match["offset"])
    return UTC if _PLAIN_UTC.match(rest) else None


def offset_zone(text: str) -> timezone | None:
    """The zone for text that matches `OFFSET`, or None if no zone has that offset."""
    digits = re.sub(r"\D", "", text)
    hours, minutes = (digits[:-2], digits[-2:]) if len(digits) > 2 else (digits, "0")
    if int(hours) > 14 or int(minutes) % 15:
        return None
    offset = timedelta(hours=int(hours), minutes=int(minutes))
    return timezone(-offset if text[0] == "-" else offset)


def possible_zone(rest: str, n_explained: int = 0) -> str | None:
    """The first text in `rest` that may be a zone, unless it begins within the first `n_explained` characters."""
    for match in _MAY_BE_A_ZONE.finditer(rest):
        part = match.lastgroup or 0
        is_other_words = match["zone_name"] and not _letters(match["zone_name"]).startswith(_zone_names())
        if match.start(part) >= n_explained and not is_other_words:
            return match[part].strip("_ ")
    return None


def _letters(text: str) -> str:
    return re.sub(r"[^a-z]", "", text.lower())


@cache
def _zone_names() -> tuple[str, ...]:
    return tuple(_letters(name) for name in available_timezones() if "/" in name)
