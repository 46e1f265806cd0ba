"""Work through the ledger with the pass in the test's own process, where the test can watch it or add to it."""

import threading
from types import SimpleNamespace

from seasift.acoustics.models.checking import CheckedModel
from seasift.acoustics.models.foreign import adopt
from seasift.acoustics.models.model import Model
from seasift.core.settings import Settings
from seasift.schemas.model_description import Description
from seasift.services.jobs.analysis import analyse
from seasift.services.jobs.kinds import claim_next
from seasift.services.jobs.lease import Lease
from seasift.services.jobs.scoring_process import _score
from seasift.store import catalogue
from tests.support.graphs import loudness


class InProcess:
    def __init__(self, then=lambda: None):
        """`then` is called between the pass and its commit."""
        self._then = then

    def score(self, assignment, onnx, _):
        scored = _score(assignment, Model.load(onnx()), SimpleNamespace(send=lambda _: None))
        self._then()
        return scored

    def analyse(self, bench, claim):
        analyse(bench.database, Lease(bench.database, claim, Settings(), threading.Event()), self, Settings())


def small_model(over=0.5):
    """It detects a peak of `over` in frames of 1 s."""
    given = {"name": f"over-{over}", "rate_hz": 16_000, "class": ["loud"], "activation": "sigmoid"}
    return adopt(loudness(over=over), Description.model_validate(given))


def add_model(bench, over=0.5):
    onnx = small_model(over)
    with bench.database.begin() as session:
        return catalogue.model_id(catalogue.add_model(session, CheckedModel(onnx, Model.load(onnx).card)))


def work(bench, job):
    """Do the scan that posting the job asked for, and then all files. Returns the job."""
    bench.work(1)
    while True:
        with bench.database.begin() as session:
            claim = claim_next(session, 45)
        if claim is None:
            return bench.job(job["id"])
        InProcess().analyse(bench, claim)
