"""From a parent and reviewed audio to a new model file, with the evidence for and against it. No I/O."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from seasift.acoustics.models.model import Model
from seasift.core.errors import InvalidInputError
from seasift.lab.adapt.graph import with_heads
from seasift.lab.adapt.head import fit_and_test, why_too_few
from seasift.lab.adapt.training_sets import Excerpt, training_sets_from
from seasift.schemas.adaptation import Outcome
from seasift.schemas.cards import MAX_CLASSES, Card, ClassCard


class FitResult(NamedTuple):
    graph: bytes
    card: Card
    outcomes: list[Outcome]
    notes: list[str]


def fit_heads(
    onnx: bytes, excerpts: Iterable[Excerpt], thresholds: Mapping[str, float], name: str, check: Callable[[], None]
) -> FitResult:
    """Fit a head for each reviewed class. `thresholds` are the parent's; `check` is called often, and may raise."""
    parent = Model.load(onnx)
    if "embedding" not in [each.name for each in parent.session.get_outputs()]:
        raise InvalidInputError(f"The model {parent.card.name} has no embedding to learn from. Adapt another.")
    rates_hz: dict[str, int] = {}

    def noting_rates() -> Iterable[Excerpt]:
        for excerpt in excerpts:
            for each in [key for key, present in excerpt.answers.items() if present]:
                rates_hz[each] = min(rates_hz.get(each, parent.card.rate_hz), excerpt.rate_hz)
            yield excerpt

    heads, outcomes, notes = {}, [], []
    for each, training_set in training_sets_from(parent, noting_rates(), check):
        check()
        if cause := why_too_few(training_set):
            notes.append(f"{each} has too few reviews to learn from: {cause}.")
        else:
            heads[each], outcome = fit_and_test(each, training_set, thresholds.get(each, 0.5))
            outcomes.append(outcome)
    if not heads:
        raise InvalidInputError(" ".join(["There is nothing to learn from yet. Review the teach queue.", *notes]))
    if better := {each.class_name for each in outcomes if each.better}:
        notes += [
            f"{each} showed no clear gain, so the new model leaves it as it was." for each in heads.keys() - better
        ]
        heads = {each: head for each, head in heads.items() if each in better}
    classes = {
        each.name: each.model_copy(update={"threshold": thresholds.get(each.name, each.threshold)})
        for each in parent.card.classes
    }
    for each, head in heads.items():
        min_rate_hz = classes[each].min_rate_hz if each in classes else int(0.9 * rates_hz[each])
        classes[each] = ClassCard(name=each, threshold=head.threshold, min_rate_hz=min_rate_hz)
    if len(classes) > MAX_CLASSES:
        raise InvalidInputError(f"The reviews would give the model more than the limit of {MAX_CLASSES} classes.")
    changes = {
        "name": name,
        "description": f"{parent.card.name}, with new heads for {', '.join(heads)} that were fitted on reviews.",
        "classes": tuple(classes.values()),
        "parent": parent.sha256,
    }
    return FitResult(
        with_heads(onnx, parent.card.class_names, heads), parent.card.model_copy(update=changes), outcomes, notes
    )
