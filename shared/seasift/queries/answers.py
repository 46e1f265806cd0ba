"""Every table that can be asked for. The API's routes, the commands and the exports are all made from this list."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args, get_type_hints

from sqlalchemy.orm import Session

from seasift.queries.columns import ColumnStream, RowStream
from seasift.queries.detections import list_detections, stream_detections
from seasift.queries.frames import list_frames, stream_frames
from seasift.queries.levels.statistics import list_levels, stream_levels
from seasift.queries.presence.bins import list_presence, stream_presence
from seasift.queries.presence.encounters import list_encounters, stream_encounters
from seasift.queries.presence.hourly import list_hourly, stream_hourly
from seasift.queries.presence.patterns import list_patterns
from seasift.queries.presence.rates import list_rates
from seasift.queries.recordings import list_recordings
from seasift.queries.reviews.accuracy import list_accuracy
from seasift.queries.reviews.listing import list_reviews
from seasift.schemas.filters import Filters
from seasift.schemas.paging import Page


@dataclass(frozen=True)
class Answer:
    """One table. The annotations of `read(session, query) -> Page[view]` give its query and its view."""

    summary: str
    read: Callable[[Session, Any], Page[Any]]
    brief: str  # the columns that fit a terminal, as shell patterns
    # For a long one, what `read` is cut from.
    stream: Callable[[Session, Any], ColumnStream[Any] | RowStream[Any]] | None = None

    @cached_property
    def query(self) -> type[Filters]:
        query: type[Filters] = get_type_hints(self.read)["query"]
        return query

    @cached_property
    def page(self) -> type[Page[Any]]:
        page: type[Page[Any]] = get_type_hints(self.read)["return"]
        return page

    @property
    def view(self) -> type:
        view: type = get_args(self.page.model_fields["items"].annotation)[0]
        return view


ANSWERS = {
    "detections": Answer(
        "Runs of consecutive frames at or over their class's threshold, in order of time.",
        list_detections,
        "site class start duration_s score review file offset_s",
        stream_detections,
    ),
    "recordings": Answer(
        "Every file with its effort and summary, or with the reason why it failed or was skipped.",
        list_recordings,
        "file start state effort_s *_detected_s flags problem",
    ),
    "frames": Answer("Every frame's scores, file by file.", list_frames, "file start score_* detected", stream_frames),
    "presence": Answer(
        "Effort, detected time, a verdict and the detection floor for each bin, from a minute to a year.",
        list_presence,
        "site class local_start status effort_s detected_s evidence* dpm minutes_l* masked detectability review valid*",
        stream_presence,
    ),
    "rates": Answer(
        "The share of the hours, or days, with effort that were positive; with and without the masked ones.",
        list_rates,
        "site class bin bins positive_bins rate dph hours_l* masked_bins unmasked_rate detectability validation",
    ),
    "encounters": Answer(
        "Detections joined across files, up to a chosen gap.",
        list_encounters,
        "site class start end detected_s evidence detections top_score validation",
        stream_encounters,
    ),
    "patterns": Answer(
        "Presence by hour of day, light or month, each divided by its effort.",
        list_patterns,
        "site class group effort_s share dpm dpm_rate minutes positive_minutes rate detectability validation",
    ),
    "hourly": Answer(
        "Every class, the deployment and the noise levels side by side for each hour, ready for a statistical model.",
        list_hourly,
        "site local_start light deployment *_status level_db* validation",
        stream_hourly,
    ),
    "levels": Answer(
        "Third-octave and broadband sound levels for each minute, or their statistics over longer bins.",
        list_levels,
        "site deployment start statistic broadband_db peak_db clipped_* unit low_hz high_hz band_63 band_125 band_2000",
        stream_levels,
    ),
    "reviews": Answer(
        "Every review: who gave which answer for which samples. Its export is a table of labels for `seasift train`.",
        list_reviews,
        "site class start answer verdict reviewer queue file offset_s",
    ),
    "accuracy": Answer(
        "Precision and recall from the reviewed random sample, a threshold for a wanted precision, and agreement.",
        list_accuracy,
        "site class threshold reviewed precision_[vlh]* recall_[vlh]* wanted_* agreement kappa validation",
    ),
}
