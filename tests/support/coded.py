"""A small model with an embedding, and a job's codes as a test looks at them."""

import numpy as np
from onnx import helper
from sqlalchemy import text

from seasift.acoustics.models.checking import CheckedModel
from seasift.acoustics.models.foreign import adopt
from seasift.acoustics.models.model import Model
from seasift.schemas.model_description import Description
from seasift.store import catalogue
from seasift.store.codes import read_codes
from seasift.store.tables import Job
from tests.support.graphs import graph_of

_FROM_PEAKS = {
    None: ("Identity", ["peaks"], {}),
    "logarithm": ("Log", ["lifted"], {}),
    "infinite": ("Div", ["peaks", "zero"], {}),
    "huge": ("Mul", ["peaks", "huge"], {}),
    "one number": ("Identity", ["out"], {}),
}


def add_embedding_model(bench, fault=None):
    """Its frames last 1 s, and its embedding is the peak of each eighth of one. Returns its id."""
    last, inputs, attributes = _FROM_PEAKS[fault]
    nodes = [
        helper.make_node("ReduceMax", ["audio"], ["out"], axes=[1]),
        helper.make_node("Reshape", ["audio", "eighths"], ["parts"]),
        helper.make_node("ReduceMax", ["parts"], ["peaks"], axes=[2], keepdims=0),
        helper.make_node("Add", ["peaks", "lift"], ["lifted"]),
        helper.make_node(last, inputs, ["embedding"], **attributes),
    ]
    constants = {"zero": np.float32(0), "huge": np.float32(1e30), "lift": np.float32(0.01), "eighths": [-1, 8, 2000]}
    graph = graph_of(nodes, [None, 16_000], ["out", "embedding"], **constants)
    given = {"name": "peaks", "rate_hz": 16_000, "class": ["loud"], "activation": "sigmoid", "threshold": 0.6}
    onnx = adopt(graph, Description.model_validate(given))
    with bench.database.begin() as session:
        return catalogue.model_id(catalogue.add_model(session, CheckedModel(onnx, Model.load(onnx).card)))


def sql(bench, statement):
    with bench.database.begin() as session:
        return session.execute(text(statement)).all()


def codes_by_file(bench, job_id=1):
    files = dict(sql(bench, "SELECT id, file FROM recordings"))
    with bench.database.begin() as session:
        found = read_codes(session, session.get_one(Job, job_id), list(files))
        return {files[each.recording_id]: np.concatenate([part.codes for part in each.segments]) for each in found}


def forget_codes(bench):
    """As if an earlier version had analysed everything."""
    with bench.database.begin() as session:
        session.execute(text("DELETE FROM frame_codes; UPDATE jobs SET projection_id = NULL; DELETE FROM projections"))
