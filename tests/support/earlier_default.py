"""A stand-in for an earlier default model, so that tests hold whichever file the package ships."""

from functools import cache

from seasift.acoustics.models import files
from seasift.acoustics.models.checking import CheckedModel, default_model
from seasift.store.catalogue import add_model, model_id
from tests.support.scenes import other_model


@cache
def renamed_default(**changes):
    return CheckedModel(other_model(**changes), default_model().card.model_copy(update=changes))


def store(database, **changes):
    with database.begin() as session:
        return add_model(session, renamed_default(**changes))


def store_earlier_default(database, monkeypatch):
    """Returns its id. It is named `earlier`."""
    model = store(database, name="earlier")
    monkeypatch.setattr(files, "EARLIER_DEFAULTS", (model.sha256, files.default_sha256()))
    return model_id(model)
