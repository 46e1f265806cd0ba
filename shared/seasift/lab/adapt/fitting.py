"""From a parent and reviewed audio to new heads, with the evidence for and against them. No I/O."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from seasift.acoustics.codes.projection import Projection
from seasift.acoustics.models.model import Model
from seasift.core.arrays import Codes
from seasift.lab.adapt.folds import why_too_few
from seasift.lab.adapt.head import Head, TrainingSet, fit_and_test
from seasift.lab.adapt.new_classes import fit_new_class, safe_min_rate_hz
from seasift.lab.adapt.teaching import Answers, cross_validate
from seasift.lab.adapt.training_sets import Excerpt, training_sets_from
from seasift.schemas.adaptation import HeadInput, Outcome
from seasift.schemas.cards import ClassCard, HeadCard

_GAIN_KEPT = 0.9  # of the errors that a head on the embedding mends, the share that one on codes must mend
_LUCK_FRAMES = 2  # the two may differ by so many errors in any case


@dataclass
class FitResult:
    classes: dict[str, ClassCard] = field(default_factory=dict)  # those with a new head
    embedding_heads: dict[str, Head] = field(default_factory=dict)  # the others' are on their cards
    outcomes: list[Outcome] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class SiteFacts(NamedTuple):
    """What a fit needs besides the reviewed audio."""

    thresholds: Mapping[str, float]  # the parent's
    projection: Projection
    background: Codes  # a random draw of the stored codes, if there are any


class _Trial(NamedTuple):
    head: Head
    outcome: Outcome

    @property
    def errors(self) -> int:
        return self.outcome.positives - self.outcome.found + self.outcome.false


def fit_heads(
    parent: Model, excerpts: Iterable[Excerpt], site: SiteFacts, reads: HeadInput, check: Callable[[], None]
) -> FitResult:
    """Fit a head for each class that has enough reviews. `check` is called often, and may raise."""
    rates_hz: dict[str, set[int]] = defaultdict(set)

    def noting_rates() -> Iterator[Excerpt]:
        for excerpt in excerpts:
            for name in [name for name, present in excerpt.answers.items() if present]:
                rates_hz[name].add(excerpt.rate_hz)
            yield excerpt

    result, on_codes, on_embedding = FitResult(), dict[str, _Trial](), dict[str, _Trial]()
    for name, whole in training_sets_from(parent, noting_rates(), check):
        check()
        if cause := why_too_few(whole.present[whole.reviewed], whole.recordings[whole.reviewed, 0]):
            result.notes.append(f"{name} has too few reviews to learn from: {cause}.")
            continue
        codes = site.projection.encode(whole.embeddings)
        if name not in parent.card.class_names:
            _add_new_class(result, name, whole, codes, site, safe_min_rate_hz(rates_hz[name], parent.card))
        else:
            coded = replace(whole, embeddings=codes.astype(np.float32))
            on_codes[name] = _Trial(*fit_and_test(name, coded, site.thresholds[name]))
            on_embedding[name] = _Trial(*fit_and_test(name, whole, site.thresholds[name]))
    shortfalls = [each for name in on_codes if (each := _shortfall(on_codes[name], on_embedding[name]))]
    uses_embedding = reads == "embedding" or (reads == "auto" and bool(shortfalls))
    for name, (head, outcome) in (on_embedding if uses_embedding else on_codes).items():
        own = parent.card.classes[parent.card.class_names.index(name)]
        card = None if uses_embedding else HeadCard(weights=tuple(head.weights), bias=head.bias, adds_to_parent=True)
        result.classes[name] = ClassCard(
            name=name, threshold=head.threshold, min_rate_hz=own.min_rate_hz, head=card, embedding_head=uses_embedding
        )
        result.embedding_heads |= {name: head} if uses_embedding else {}
        result.outcomes.append(outcome)
    _keep_gains(result)
    if shortfalls:
        result.notes.append(f"Heads that read stored codes did clearly worse in the test: {'; '.join(shortfalls)}.")
    return result


def _add_new_class(
    result: FitResult, name: str, rows: TrainingSet, codes: Codes, site: SiteFacts, min_rate_hz: int
) -> None:
    answers = Answers(codes[rows.reviewed], rows.present[rows.reviewed], rows.recordings[rows.reviewed, 0])
    background = site.background if len(site.background) else codes[~rows.reviewed]
    if isinstance(outcome := cross_validate(name, answers, background), str):
        result.notes.append(f"{name} has too few reviews to learn from: {outcome}.")
    else:
        result.classes[name] = fit_new_class(name, answers, background, min_rate_hz)
        result.outcomes.append(outcome)


def _shortfall(on_codes: _Trial, on_embedding: _Trial) -> str | None:
    """How a head on codes falls clearly short of one on the whole embedding, if it does."""
    best = on_embedding.outcome
    mended = best.positives - (best.parent_found or 0) + (best.parent_false or 0) - on_embedding.errors
    is_close = on_codes.errors - on_embedding.errors <= max(_LUCK_FRAMES, (1 - _GAIN_KEPT) * mended)
    if not best.better or (on_codes.outcome.better and is_close):
        return None
    return f"{on_codes.errors} errors for {best.class_name}, against {on_embedding.errors} from the whole embedding"


def _keep_gains(result: FitResult) -> None:
    """If any head is better, only such heads are kept."""
    if any(each.better for each in result.outcomes):
        for name in [each.class_name for each in result.outcomes if not each.better]:
            result.notes.append(f"{name} showed no clear gain, so the new model leaves it as it was.")
            del result.classes[name]
            result.embedding_heads.pop(name, None)
