"""Models with heads that read codes, for tests that need no teaching."""

from types import SimpleNamespace

import numpy as np
from sqlalchemy import select

from seasift.acoustics.models.checking import CheckedModel
from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.model import Model
from seasift.acoustics.models.stamp import with_card
from seasift.lab.adapt.graph import with_code_heads
from seasift.lab.projections import projection_for
from seasift.schemas.cards import CODE_BYTES, ClassCard, HeadCard
from seasift.services.rescoring import request_rescoring
from seasift.store.catalogue import add_model, model_id
from seasift.store.facts import unpack, unpack_probes
from seasift.store.tables import Analysis, FrameScores, Job, Recording
from tests.support.default_model import default_model


def head(seed, *, adds_to_parent, bias=0.0, spread=0.02):
    weights = np.random.default_rng(seed).normal(0, spread, CODE_BYTES)
    return HeadCard(weights=weights.tolist(), bias=bias, adds_to_parent=adds_to_parent)


def with_classes(name="taught", *, min_rate_hz=16_000, spread=0.02, bias=0.0, **seeds):
    """The default model with a random head for each named class, from its seed."""
    original = default_model()
    classes = {each.name: each for each in original.card.classes}
    heads = {each: head(seed, adds_to_parent=each in classes, bias=bias, spread=spread) for each, seed in seeds.items()}
    for each in heads:
        plain = classes.get(each) or ClassCard(name=each, threshold=0.5, min_rate_hz=min_rate_hz)
        classes[each] = plain.model_copy(update={"head": heads[each]})
    graph = with_code_heads(default_model_bytes(), original.card.class_names, projection_for(original), heads)
    changes = {"name": name, "classes": tuple(classes.values()), "parent": original.sha256}
    onnx = with_card(graph, original.card.model_copy(update=changes))
    return CheckedModel(onnx, Model.load(onnx).card)


def store(database, model):
    with database.begin() as session:
        return model_id(add_model(session, model))


def apply(database, model, deployment=1, *, switch=True):
    """Ask for the model to be applied from codes. Returns its job's id."""
    with database.begin() as session:
        return request_rescoring(session, deployment, add_model(session, model), switch=switch).id


def stored_results(database, job_id):
    """Each segment's stored row, with its analysis's flags and losses, in order of file."""
    with database() as session:
        n_classes = len(session.get_one(Job, job_id).thresholds)
        rows = select(Analysis, FrameScores).join(FrameScores).join(Recording).where(Analysis.job_id == job_id)
        return [
            SimpleNamespace(
                flags=analysis.flags,
                lost_s=analysis.lost_s,
                dead_pieces=row.dead_pieces,
                scores=unpack(row.scores, n_classes),
                probes=unpack_probes(row.probes),
            )
            for analysis, row in session.execute(rows.order_by(Recording.file, FrameScores.segment))
        ]
