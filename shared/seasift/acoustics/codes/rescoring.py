"""Works out one model's scores from those of a related model and the frames' codes. No I/O."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from seasift.acoustics.codes.heads import MAX_LOG_ODDS, head_log_odds
from seasift.acoustics.codes.projection import has_code
from seasift.acoustics.models.context import is_reversible, to_log_odds, to_scores, with_context, without_context
from seasift.core.arrays import Codes, Float32s, Floats, Mask
from seasift.schemas.cards import VESSEL, Card, ClassCard

_BLURRED_LOG_ODDS = 13  # past this, a float32 score no longer tells its log odds to within 0.05
_MAX_SCORE_ERROR = 0.01


class Step(IntEnum):
    """How one class is worked out, the most exact first."""

    COPY = 0
    HEAD = 1  # from the codes alone
    ADD_HEAD = 2  # to the original's log odds
    SWAP_HEAD = 3  # take the source's head off first


class Segment(NamedTuple):
    """One segment's scores, (frames, classes) with NaN for no effort, and its records of PROBE."""

    scores: Float32s
    probes: NDArray[np.void]


class Heard(NamedTuple):
    """What is stored of one segment's audio."""

    codes: Codes
    probe_codes: NDArray[np.void]
    rate_hz: int  # the file's, or less where its top band is empty
    is_high_passed: bool


def is_same_class(name: str, first: Card, second: Card) -> bool:
    """Whether two models of the same original give a class the same scores. Their thresholds may differ."""
    if name not in first.class_names or name not in second.class_names:
        return False
    one, other = _class(first, name), _class(second, name)
    if (one.head, one.context, one.min_rate_hz) != (other.head, other.context, other.min_rate_hz):
        return False
    return not (_has_embedding_head(first, name) or _has_embedding_head(second, name))


@dataclass(frozen=True)
class Rescorer:
    """Turns the source model's scores into the target's. Both must have the same original."""

    source: Card
    target: Card
    steps: tuple[Step, ...]  # for each of the target's classes

    @classmethod
    def between(cls, source: Card, target: Card) -> Self | None:
        """None if some class of the target cannot be worked out."""
        steps = [_step(each, source, target) for each in target.classes]
        return None if None in steps else cls(source, target, tuple(step for step in steps if step is not None))

    def rescore(self, stored: Segment, heard: Heard) -> Segment | None:
        """None where the stored scores are too blurred to give the target's."""
        scores = np.empty((len(stored.scores), len(self.steps)), np.float32)
        probes = [stored.probes[:0]]
        for column, (each, step) in enumerate(zip(self.target.classes, self.steps, strict=True)):
            before = self.source.class_names.index(each.name) if each.name in self.source.class_names else None
            of_class = stored.probes[stored.probes["column"] == before]
            if step == Step.COPY:
                scores[:, column] = stored.scores[:, before]
            else:
                earlier = None if before is None else stored.scores[:, before]
                if (found := self._score_frames(each, step, earlier, heard)) is None:
                    return None
                scores[:, column] = found
                of_class = self._score_probes(each, step, of_class, heard.probe_codes)
                of_class = of_class[~np.isnan(found[of_class["frame"]])]
            of_class["column"] = column
            probes.append(of_class)
        joined = np.concatenate(probes)
        return Segment(scores, joined[np.argsort(joined["frame"], kind="stable")])

    def _score_frames(self, each: ClassCard, step: Step, earlier: Float32s | None, heard: Heard) -> Float32s | None:
        if earlier is not None and step != Step.HEAD and (context := _class(self.source, each.name).context):
            earlier = without_context(earlier, context)
        scores, error = self._apply_head(each, step, earlier, heard.codes)
        if error > _MAX_SCORE_ERROR:
            return None
        no_effort = ~has_code(heard.codes) | (heard.rate_hz < each.min_rate_hz)
        if each.name == VESSEL and heard.is_high_passed and earlier is not None:
            no_effort |= np.isnan(earlier)
        scores[no_effort] = np.nan
        return with_context(scores[:, np.newaxis], [each])[:, 0]

    def _score_probes(
        self, each: ClassCard, step: Step, probes: NDArray[np.void], probe_codes: NDArray[np.void]
    ) -> NDArray[np.void]:
        """A probe with no code keeps only its note of the noise."""
        rows = {key: row for row, key in enumerate(_probe_keys(probe_codes))}
        found = np.array([rows.get(key, -1) for key in _probe_keys(probes)], np.int64)
        coded: Mask = found >= 0
        if coded.any():
            codes = probe_codes["code"][found[coded]]
            probes["score"][coded], _ = self._apply_head(each, step, probes["score"][coded], codes)
        probes["score"][~coded] = probes["level_db"][~coded] = np.nan
        return probes

    def _apply_head(
        self, each: ClassCard, step: Step, earlier: Float32s | None, codes: Codes
    ) -> tuple[Float32s, float]:
        """Scores before context, from the source's before context, and the most by which one may be wrong."""
        assert each.head
        added = head_log_odds(each.head, codes).astype(float)
        if earlier is None or step == Step.HEAD:
            return to_scores(added), 0
        log_odds = to_log_odds(earlier)
        if step == Step.ADD_HEAD:
            return to_scores(_clipped(log_odds) + added), 0
        head = _class(self.source, each.name).head
        assert head
        taken_off = head_log_odds(head, codes)
        scores = to_scores(_clipped(log_odds - taken_off) + added)
        blurred = np.abs(log_odds) > _BLURRED_LOG_ODDS
        # Of these it is known only that the original's log odds lie between two bounds.
        sign = np.sign(log_odds[blurred])
        nearest = to_scores(_clipped(sign * _BLURRED_LOG_ODDS - taken_off[blurred]) + added[blurred])
        farthest = to_scores(sign * MAX_LOG_ODDS + added[blurred])
        return scores, float(np.abs(farthest - nearest).max(initial=0))


def _step(wanted: ClassCard, source: Card, target: Card) -> Step | None:
    if is_same_class(wanted.name, source, target):
        return Step.COPY
    if wanted.head is None:
        return None
    if not wanted.head.adds_to_parent:
        return Step.HEAD
    if wanted.name not in source.class_names:
        return None
    stored = _class(source, wanted.name)
    if stored.min_rate_hz > wanted.min_rate_hz or (stored.context and not is_reversible(stored.context)):
        return None
    if stored.head:
        return Step.SWAP_HEAD if stored.head.adds_to_parent else None
    return None if _has_embedding_head(source, wanted.name) else Step.ADD_HEAD


def _has_embedding_head(card: Card, name: str) -> bool:
    """Earlier cards do not say which classes have one, so any may."""
    says_which = any(each.embedding_head for each in card.classes)
    return _class(card, name).embedding_head if says_which else card.has_embedding_heads


def _class(card: Card, name: str) -> ClassCard:
    return card.classes[card.class_names.index(name)]


def _clipped(log_odds: Floats) -> Floats:
    return log_odds.clip(-MAX_LOG_ODDS, MAX_LOG_ODDS)


def _probe_keys(records: NDArray[np.void]) -> list[tuple[int, int, float]]:
    return list(zip(*(records[name].tolist() for name in ("frame", "column", "level_db")), strict=True))
