"""A job's preview, as labelled lines for a terminal or a page."""

from collections.abc import Iterator

from rich.filesize import decimal

from seasift.core.units import counted, duration
from seasift.schemas.previews import DatedFile, FileLeftOut, Interval, Listing, Preview

_MAX_SHOWN = 10


def preview_lines(preview: Preview) -> Iterator[tuple[str, str]]:
    yield "Source", preview.source
    yield "Model", preview.model
    yield "Files", f"{preview.files:,}, of which {preview.already_analysed:,} are analysed already"
    if preview.from_codes:
        yield "", f"{preview.from_codes:,} will be scored from stored codes, without their audio"
    if preview.files:
        yield from _coverage(preview)
    yield from _listed("Overlaps", preview.overlaps)
    yield from _listed("Duplicates", preview.duplicates)
    yield from _listed("Left out", preview.left_out)
    if preview.files:
        yield from _cost(preview)
    if preview.nothing_to_count:
        yield "Check", preview.nothing_to_count
    elif preview.files_out_of_water:
        yield (
            "Check",
            f"{preview.files_out_of_water:,} of the files lie outside the in-water period, and are no effort.",
        )
    yield from (("Check", warning) for warning in preview.warnings)


def _coverage(preview: Preview) -> Iterator[tuple[str, str]]:
    yield "First", _dated(preview.first)
    yield "Last", _dated(preview.last)
    yield "Hours", f"{preview.hours:,.2f}"
    if preview.files_out_of_water or preview.hours_in_water < preview.hours:
        yield "", f"Only {preview.hours_in_water:,.2f} of these hours lie in the in-water period, and will count."
    yield "Rates", ", ".join(f"{rate_hz:,} Hz ({count:,} files)" for rate_hz, count in preview.rates_hz.items())
    yield "Channels", ", ".join(f"{channels} ({count:,} files)" for channels, count in preview.channels.items())
    if cycle := preview.duty_cycle:
        cycle_text = f"{duration(cycle.on_s)} in every {duration(cycle.every_s)}"
        yield "Duty cycle", "continuous" if cycle.continuous else cycle_text
    else:
        yield "Duty cycle", "irregular"
    yield from _listed("Gaps", preview.gaps)


def _cost(preview: Preview) -> Iterator[tuple[str, str]]:
    yield "To read", decimal(preview.bytes_to_read)
    time = preview.time
    yield "Time", f"about {duration(time.expected_s)} on {counted(time.workers, 'core')}"
    if time.network_is_the_limit:
        yield "", f"The network is the limit, at an assumed {time.link_mbit_s:,.0f} Mbit/s (SEASIFT_LINK_MBIT_S)."
        yield "", f"With {time.needed_mbit_s:,.0f} Mbit/s it would take {duration(time.compute_s)}."
    elif preview.bytes_to_read:
        yield "", f"if the storage delivers {time.needed_mbit_s / 8:,.0f} MB/s"


def _dated(file: DatedFile | None) -> str:
    return f"{file.start:%Y-%m-%d %H:%M:%S} UTC, from the {file.start_origin} of {file.file}" if file else "none"


def _listed(label: str, listing: Listing[Interval] | Listing[FileLeftOut]) -> Iterator[tuple[str, str]]:
    yield label, f"{listing.count:,}" if listing.count else "none"
    for item in listing.first[:_MAX_SHOWN]:
        if isinstance(item, Interval):
            between = f"{item.earlier_file} and {item.later_file}"
            yield "", f"{duration(item.duration_s)} from {item.start:%Y-%m-%d %H:%M:%S} UTC, between {between}"
        else:
            yield "", f"{item.file}: {item.reason}"
    if listing.count > _MAX_SHOWN:
        yield "", f"and {listing.count - _MAX_SHOWN:,} more"
