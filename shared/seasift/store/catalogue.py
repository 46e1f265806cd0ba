"""The models kept in Postgres, so that a new worker needs nothing but its settings."""

import hashlib
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from seasift.acoustics.models.checking import CheckedModel, default_model
from seasift.acoustics.models.files import default_sha256
from seasift.core.errors import InvalidInputError
from seasift.schemas.cards import DEFAULT, Card
from seasift.schemas.models import ModelDetail, ModelView
from seasift.store.tables import StoredModel

_ID_DIGITS = 12
_MIN_DIGITS = 6
_CARDS: dict[str, Card] = {}  # by hash, so they never go stale


def model_id(model: StoredModel) -> str:
    return model.sha256[:_ID_DIGITS]


def model_title(model: StoredModel) -> str:
    """Its name and id, for a sentence."""
    return f"{card_of(model).name} ({model_id(model)})"


def card_of(model: StoredModel) -> Card:
    if model.sha256 not in _CARDS:
        _CARDS[model.sha256] = Card.model_validate(model.card)
    return _CARDS[model.sha256]


def describe_model(model: StoredModel) -> ModelView:
    card = card_of(model)
    return ModelView(
        id=model_id(model),
        name=card.name,
        frame_s=card.frame_s,
        hop_s=card.hop_s,
        thresholds={each.name: each.threshold for each in card.classes},
    )


def detail_of(model: StoredModel) -> ModelDetail:
    card = card_of(model)
    return ModelDetail(**describe_model(model).model_dump(), sha256=model.sha256, card=card, notes=card.caveats)


def list_models(session: Session) -> Sequence[StoredModel]:
    return session.scalars(select(StoredModel).order_by(StoredModel.id)).all()


def add_model(session: Session, model: CheckedModel) -> StoredModel:
    """Store a model, unless the same bytes are there already."""
    sha256, card = hashlib.sha256(model.onnx).hexdigest(), model.card.model_dump(mode="json")
    stored = select(StoredModel).where(StoredModel.sha256 == sha256)
    if found := session.scalar(stored):
        return found
    session.execute(insert(StoredModel).values(sha256=sha256, card=card, onnx=model.onnx).on_conflict_do_nothing())
    return session.scalars(stored).one()


def is_default(reference: str) -> bool:
    return reference.casefold() == DEFAULT


def packaged_model(session: Session) -> StoredModel:
    """The default model in this package: its stored row, or before its first run an unsaved one."""
    if stored := session.scalar(select(StoredModel).filter_by(sha256=default_sha256())):
        return stored
    model = default_model()
    return StoredModel(sha256=default_sha256(), card=model.card.model_dump(mode="json"), onnx=model.onnx)


def find_model(session: Session, reference: str) -> StoredModel:
    """Find a model by id or by name. `default` is the one in this package."""
    if is_default(reference):
        return packaged_model(session)
    wanted = reference.casefold()
    models = list_models(session)
    matches = [
        model
        for model in models
        if model.card["name"].casefold() == wanted or (len(wanted) >= _MIN_DIGITS and model.sha256.startswith(wanted))
    ]
    if len(matches) == 1:
        return matches[0]
    known = ", ".join(f"{model_id(model)} ({model.card['name']})" for model in matches or models) or "none"
    if matches:
        raise InvalidInputError(f"Several models answer to {reference!r}. Give one's id: {known}.")
    raise InvalidInputError(f"Unknown model {reference!r}. Known models: {known}.")


def model_to_run(session: Session, reference: str) -> StoredModel:
    """As `find_model`, but the default model is stored on its first use."""
    if is_default(reference):
        stored = session.scalar(select(StoredModel).filter_by(sha256=default_sha256()))
        return stored or add_model(session, default_model())  # reading its card takes the slow import of onnx
    return find_model(session, reference)
