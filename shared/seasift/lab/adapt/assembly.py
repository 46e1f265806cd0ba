"""Puts an original model and a set of heads together as one model file. No I/O."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType

from seasift.acoustics.codes.projection import Projection
from seasift.acoustics.models.checking import CheckedModel
from seasift.acoustics.models.model import Model
from seasift.acoustics.models.stamp import with_card
from seasift.core.errors import InvalidInputError
from seasift.lab.adapt.graph import with_code_heads
from seasift.lab.adapt.head import Head
from seasift.schemas.cards import MAX_CLASSES, ClassCard


def assemble(
    onnx: bytes,
    projection: Projection,
    changed: Iterable[ClassCard],
    *,
    name: str,
    learned_from: Iterable[str],
    embedding_heads: Mapping[str, Head] = MappingProxyType({}),
) -> CheckedModel:
    """`changed` replaces classes of the original or adds to them. The same arguments give the same bytes."""
    original = Model.load(onnx)
    classes = {each.name: each for each in (*original.card.classes, *changed)}
    if len(classes) > MAX_CLASSES:
        raise InvalidInputError(f"The model would have more than the limit of {MAX_CLASSES} classes.")
    heads = {key: head for key, each in classes.items() if (head := embedding_heads.get(key) or each.head)}
    description = f"{original.card.name}, with new heads for {', '.join(heads)} that were fitted on reviews."
    changes = {"name": name, "description": description[:2000], "classes": tuple(classes.values())}
    finished = with_card(
        with_code_heads(onnx, original.card.class_names, projection, heads),
        original.card.model_copy(update=changes | {"parent": original.sha256}),
        [*learned_from, *original.learned_from],
    )
    return CheckedModel(finished, Model.load(finished).card)
