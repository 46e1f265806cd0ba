"""Each flag of a recording in a few plain words, for wherever flags are shown to a person."""

from collections.abc import Iterable

MEANINGS = {
    "bad_header": "its header contradicts itself",
    "bad_log": "its log gives no clear start",
    "clipped": "some sound was too loud for the recorder, so its levels and peaks there are not true",
    "damaged": "its audio breaks in mid-file",
    "dead_sensor": "some or all of it is only faint, steady hiss, which is no effort",
    "dropouts": "it has gaps of zeros or a held value; frames with long ones are no effort",
    "extra_data": "more follows its audio, and is not read",
    "harp_gain": "the gain in its HARP table is divided out",
    "harp_rate": "the sample rate in its HARP table is used",
    "high_passed": "its low frequencies were removed, so it is no effort for vessels",
    "invalid_samples": "frames with samples that are not numbers are no effort",
    "low_passed": "its high frequencies were removed, so it is no effort for some class",
    "low_rate": "it is sampled too slowly for some class",
    "missing": "it has left the source",
    "name_disagrees": "its name gives another time than its log or header",
    "not_counted": "it lies outside the in-water period, in an unusable period, or in the skipped seconds",
    "out_of_reach": "the last scan could not read it",
    "silent": "frames of digital silence are no effort",
    "stray_date": "it is dated far from the other files",
    "too_short": "it holds under 1 s of audio",
    "truncated": "it is shorter than its header says",
    "unfinished": "its header's size was never brought up to date",
    "unplaced_gaps": "it may hold gaps in time that cannot be placed",
    "wrapped_size": "its header's size has overflowed",
}


def explain_flag(flag: str) -> str:
    return f"{flag} ({MEANINGS[flag]})" if flag in MEANINGS else flag


def explain_flags(flags: Iterable[str]) -> str:
    return ", ".join(map(explain_flag, flags))
