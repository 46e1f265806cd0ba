"""A typed method for each answer. The schemas check the arguments, and a test keeps the two in step."""

from abc import ABC, abstractmethod
from typing import Any, Literal

import pyarrow as pa

from seasift.client.parameters import Moment, Names

BinName = Literal["minute", "10min", "hour", "day", "week", "month", "year"]


class Answers(ABC):
    """`start` and `end` are days in `timezone`, both included, or times with their zone."""

    @abstractmethod
    def _answer(self, name: str, arguments: dict[str, Any]) -> pa.Table: ...

    def detections(
        self,
        *,
        site: Names | None = None,
        class_: Names | None = None,
        file: str | None = None,
        min_score: float | None = None,
        start: Moment | None = None,
        end: Moment | None = None,
        timezone: str = "UTC",
        deployment: int | None = None,
        model: str | None = None,
    ) -> pa.Table:
        """Runs of consecutive frames at or over their class's threshold, in order of time."""
        return self._answer("detections", locals())

    def recordings(
        self,
        *,
        site: Names | None = None,
        file: str | None = None,
        state: Literal["pending", "done", "failed", "skipped"] | None = None,
        start: Moment | None = None,
        end: Moment | None = None,
        timezone: str = "UTC",
        deployment: int | None = None,
        model: str | None = None,
    ) -> pa.Table:
        """Every file with its effort and summary, or with the reason why it failed or was skipped."""
        return self._answer("recordings", locals())

    def frames(
        self,
        *,
        site: Names | None = None,
        class_: Names | None = None,
        file: str | None = None,
        start: Moment | None = None,
        end: Moment | None = None,
        timezone: str = "UTC",
        deployment: int | None = None,
        model: str | None = None,
    ) -> pa.Table:
        """Every frame's scores, file by file."""
        return self._answer("frames", locals())

    def presence(
        self,
        *,
        site: Names | None = None,
        class_: Names | None = None,
        bin: BinName = "hour",
        min_detected_s: float | None = None,
        masked_db: float = 6,
        start: Moment | None = None,
        end: Moment | None = None,
        timezone: str = "UTC",
        deployment: int | None = None,
        model: str | None = None,
    ) -> pa.Table:
        """Effort, detected time, a verdict and the detection floor for each bin, from a minute to a year."""
        return self._answer("presence", locals())

    def rates(
        self,
        *,
        site: Names | None = None,
        class_: Names | None = None,
        bin: BinName = "hour",
        min_detected_s: float | None = None,
        masked_db: float = 6,
        start: Moment | None = None,
        end: Moment | None = None,
        timezone: str = "UTC",
        deployment: int | None = None,
        model: str | None = None,
    ) -> pa.Table:
        """The share of the hours, or days, with effort that were positive; with and without the masked ones."""
        return self._answer("rates", locals())

    def encounters(
        self,
        *,
        site: Names | None = None,
        class_: Names | None = None,
        gap_s: float = 600,
        min_detected_s: float | None = None,
        start: Moment | None = None,
        end: Moment | None = None,
        timezone: str = "UTC",
        deployment: int | None = None,
        model: str | None = None,
    ) -> pa.Table:
        """Detections joined across files, up to a chosen gap."""
        return self._answer("encounters", locals())

    def patterns(
        self,
        *,
        site: Names | None = None,
        class_: Names | None = None,
        by: Literal["hour", "light", "month"] = "hour",
        min_detected_s: float | None = None,
        masked_db: float = 6,
        start: Moment | None = None,
        end: Moment | None = None,
        timezone: str = "UTC",
        deployment: int | None = None,
        model: str | None = None,
    ) -> pa.Table:
        """Presence by hour of day, light or month, each divided by its effort."""
        return self._answer("patterns", locals())

    def hourly(
        self,
        *,
        site: Names | None = None,
        class_: Names | None = None,
        min_detected_s: float | None = None,
        masked_db: float = 6,
        low_hz: float = 10,
        high_hz: float | None = None,
        start: Moment | None = None,
        end: Moment | None = None,
        timezone: str = "UTC",
        deployment: int | None = None,
        model: str | None = None,
    ) -> pa.Table:
        """Every class, the deployment and the noise levels side by side for each hour."""
        return self._answer("hourly", locals())

    def levels(
        self,
        *,
        site: Names | None = None,
        bin: BinName | Literal["all"] = "hour",
        statistic: Names = "mean",
        low_hz: float = 10,
        high_hz: float | None = None,
        start: Moment | None = None,
        end: Moment | None = None,
        timezone: str = "UTC",
        deployment: int | None = None,
        model: str | None = None,
    ) -> pa.Table:
        """Third-octave and broadband sound levels for each minute, or their statistics over longer bins."""
        return self._answer("levels", locals())

    def reviews(
        self,
        *,
        site: Names | None = None,
        class_: Names | None = None,
        start: Moment | None = None,
        end: Moment | None = None,
        timezone: str = "UTC",
        deployment: int | None = None,
        model: str | None = None,
    ) -> pa.Table:
        """Every review: who gave which answer for which samples."""
        return self._answer("reviews", locals())

    def accuracy(
        self,
        *,
        site: Names | None = None,
        class_: Names | None = None,
        precision: float = 0.9,
        start: Moment | None = None,
        end: Moment | None = None,
        timezone: str = "UTC",
        deployment: int | None = None,
        model: str | None = None,
    ) -> pa.Table:
        """Precision and recall from the reviewed random sample, a threshold for a wanted precision, and agreement."""
        return self._answer("accuracy", locals())
