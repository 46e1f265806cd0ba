"""Puts the library's messages in the page's words: a field's title for its name, and a button for a command."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from seasift.core.class_titles import with_class_titles
from seasift.core.flags import MEANINGS
from seasift.schemas.calibration import Calibration
from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.unusable import UnusablePart

TITLES = {
    name: field.title
    for schema in (UnusablePart, Calibration, DeploymentSettings)
    for name, field in schema.model_fields.items()
    if field.title
} | {
    "site": "Site",
    "from": "From",
    "to": "To",
    "day": "Day",
    "gap_s": "Longest gap in an encounter, s",
    "max_s": "Longest clip, s",
    "source": "Folder or S3 prefix",
    "thresholds": "Threshold",
    "accept_missing": "Take the folder even if it lacks files",
    "correct_site": "Correct the site's other positions too",
}
_FILTER_TITLES = {"timezone": "Time zone", "end": "To"}  # in a question, where they are not a deployment's settings
# What a list offers: first for the setting's absence, and then for its one value.
CHOICES = {
    "clock_changes": {"": "The names kept one offset", "followed": "The names followed the zone"},
    "times_from": {"": "The log or header, if there is one", "names": "Always the file's name"},
    "stray_dates": {"": "Leave them out", "accept": "Count them: the dates are right"},
    "spectra": {"": "None", "millidecade": "Hybrid millidecade, each minute"},
    "licence": {"": "None chosen", "CC0": "CC0", "CC-BY": "CC-BY", "CC-BY-NC": "CC-BY-NC"},
}

_OF_WORK = [
    (r", or on a laptop `seasift jobs resume \d+`", ""),
    (r"Start `seasift worker`", "Whoever runs this server must start one"),
    (r"use fewer --workers", "start the server with fewer workers"),
    (r"list the folders and buckets to allow in .*", "whoever runs this server must first allow a folder or bucket."),
    (r"in SEASIFT_ROOTS \(or --root\)", "that this server may read. Whoever runs it can allow more"),
    (r" \(SEASIFT_LINK_MBIT_S\)", ""),
    (r"Run the deployment again", "Press “Check the folder again”"),
    (r"run the deployment again", "press “Check the folder again”"),
    (
        r"Run (?:it again|it|the deployment) with (this model|that model|the default model|it)\b",
        r"Run \1 from the deployment's settings",
    ),
    (r"Run the deployment with the model `default`", "Press “Run the newer model”"),
    (r" For the earlier default, give its id: \w+\.", ""),
    (r"; forget_missing drops them", ". “Forget them”, in its settings, drops them"),
    (r"; its recordings say which", "; its job lists them"),
    (r"See its recordings and its in-water period", "See its problem files and its in-water period"),
    (
        r"See clipped_share in `levels`, and the files that are flagged clipped",
        "Its job lists the files that are clipped",
    ),
    (
        r"`seasift deployments change \d+ --analyse-again '\*'` reads",
        "“Analyse every file again”, in its settings, reads",
    ),
    (r"have it analysed again with `[^`]*`", "press “Analyse every file again”"),
    (r" POST /reviews/samples first\.", " Draw one under Review."),
    (r" Export them for `seasift train` instead\.", " Download the reviews under Exports, to train a model from them."),
    (r" to submit \(([^)]*)\), as in \w+=", r" to submit, out of \1. An example is "),
    (r"Set the deployment's spectra to millidecade", "Press “Switch spectra on” in the deployment's settings"),
    (r"Review the teach queue", "Press “Review the frames that teach most”"),
    (r"\bpeak_db\b", "the peak level"),
    (r"\bclipped_share\b", "the clipped share"),
    (r"\bis too_short\b", "is too short to judge"),
    (r"\b(the|deployment's) timezone\b(?! \(--)", r"\1 time zone"),
]
_PHRASES = [
    (r"`seasift codes[^`]*`", "“Fetch the codes”"),
    (r": `seasift deployments change (\d+) --source \.\.\.`, or PATCH it", r", in the settings of deployment \1"),
    (r"run `seasift deployments change (\d+)`", r"press “Check the folder again” on deployment \1"),
    (r"run it again, and change it with --forget-missing", "check its folder again, and press “Forget them” there"),
    (r"Run that source again, or delete", "Check that one's folder again, or remove"),
    (r"add delete_reviews=true \(--delete-reviews\)", "reload this page and agree to that"),
    (r"`seasift export reviews`", "The export of reviews"),
    (r"add (accept_missing|correct_site)", r"tick \1"),
    (r"\(start, end\)", "(“From”, “Until”)"),
    (r"^end must be later than start", "“Until” must be later than “From”"),
    (r"; if it is end to end, call its values full_scale_db", "; if it is end to end, title its column “End to end”"),
    (r"timezone \(--timezone\)", "time zone"),
    (r", or as in `seasift [^`]*`", ""),
    (r" \((?:{})\)".format("|".join(name for name in TITLES if "_" in name)), ""),  # after its title
    (r" \((?:\w+, )?--[a-z-]+\)", ""),
]
_FLAGGED = re.compile(r"\b([Ff]lagged) ({})\b".format("|".join(MEANINGS)))
_CHOICE = re.compile(r"`({})`".format("|".join(list(each)[1] for each in CHOICES.values())))
_CHOSEN = {value: words for each in CHOICES.values() for value, words in each.items()}
# Names of one word read well as they are. One that is part of a path or of a longer name is the user's own.
_NAME = re.compile(r"(?<![\w/.-])`?({})`?(?![\w/-]|\.\w)".format("|".join(name for name in TITLES if "_" in name)))
_FAULTS = {
    "missing": "must be filled in",
    "string_too_short": "must be filled in",
    "string_too_long": "must be at most {max_length:,} characters long",
    "too_long": "can have at most {max_length:,} entries",
    "float_parsing": "must be a number, with no unit or thousands mark",
    "finite_number": "must be a number",
    "greater_than": "must be more than {gt:,.12g}",
    "greater_than_equal": "must be at least {ge:,.12g}",
    "less_than_equal": "must be at most {le:,.12g}",
}


def in_page_words(message: str) -> str:
    for pattern, words in (*_PHRASES, *_OF_WORK):
        message = re.sub(pattern, words, message)
    message = with_class_titles(_FLAGGED.sub(lambda match: f"{match[1]} “{flag_title(match[2])}”", message))
    message = _CHOICE.sub(lambda match: f"“{_CHOSEN[match[1]]}”", message)
    return _NAME.sub(lambda match: f"“{TITLES[match[1]]}”", message)


def flag_title(flag: str) -> str:
    return flag.replace("_", " ").capitalize().replace("Harp", "HARP")


def flag_in_words(flag: str) -> str:
    return f"{flag_title(flag)} ({MEANINGS[flag]})" if flag in MEANINGS else flag_title(flag)


def explain_form_faults(faults: Iterable[Mapping[str, Any]]) -> tuple[str, list[str]]:
    """Return pydantic's errors as a line for each, and the names of the form's fields that they concern."""
    lines = {}
    for fault in faults:
        path = [part for part in fault["loc"] if part not in {"body", "query", "path"}]
        message = in_page_words(fault["msg"].removeprefix("Value error, "))
        if path[:1] == ["channel"]:  # which fails once for each form that it can take
            path, message = ["channel"], "must be a whole number from 1 to 1,024, or mean"
        elif fault["type"] in _FAULTS:
            message = _FAULTS[fault["type"]].format(**fault.get("ctx", {}))
        titles = TITLES | _FILTER_TITLES if fault["loc"][:1] == ("query",) else TITLES
        where = ", ".join(f"row {part + 1}" if isinstance(part, int) else titles.get(part, part) for part in path)
        line = f"{where}{' ' if message.startswith(('must ', 'has ', 'can ')) else ': '}{message}" if where else message
        lines[f"{line.removesuffix('.')}."] = ".".join(map(str, path))
    return "\n".join(lines), list(lines.values())
