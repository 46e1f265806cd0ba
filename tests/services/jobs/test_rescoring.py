"""A model is applied from stored codes, through the real ledger."""

import shutil

import pytest

from seasift.queries.rescoring import plan_rescoring
from seasift.store.catalogue import add_model
from seasift.store.registry import get_deployment
from tests.support.heads import apply, with_classes
from tests.support.scenes import scene


@pytest.fixture(scope="module")
def minke():
    return with_classes(minke=1, bias=20)


def add_files(bench, *hours):
    for hour in hours:
        scene(bench.folder / f"a_20240101_{hour:02}0000.wav", 9, ("tonal", 3, 3), seed=hour)


def current(bench):
    return bench.get("/deployments/1")["job"]


def plan(bench, model):
    with bench.database() as session:
        return plan_rescoring(session, get_deployment(session, 1), add_model(session, model))


def test_a_class_is_applied_with_the_audio_gone(bench, minke):
    add_files(bench, 0, 1, 2)
    bench.run(thresholds={"tonal": 0.6})
    before = bench.spans()
    shutil.rmtree(bench.folder)
    assert (plan(bench, minke).from_codes, plan(bench, minke).why_audio) == (3, [])
    job = apply(bench.database, minke)
    assert (bench.job(job)["state"], bench.job(job)["files"]["pending"]) == ("running", 3)
    bench.work()
    assert (bench.job(job)["state"], bench.job(job)["files"]["done"], current(bench)) == ("done", 3, job)
    assert before and [each for each in bench.spans() if each[0] != "minke"] == before
    assert (len(bench.spans(class_="minke")), bench.effort_s(name="minke")) == (3, 27)
    assert {each["threshold"] for each in bench.detections(class_="tonal")} == {0.6}
