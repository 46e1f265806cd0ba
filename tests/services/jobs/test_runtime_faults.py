"""When memory runs out or the provider fails, the job waits and says why. No file is blamed."""

import os
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from onnx import helper
from sqlalchemy import text

from seasift.core.settings import Settings
from seasift.services.jobs.analysis import MAX_CRASHES
from seasift.services.jobs.runner import Runner
from tests.support.audio_files import noise, write_wav
from tests.support.graphs import graph_of
from tests.support.scenes import scene

FAULTY_RUNTIME = Path(__file__).parents[2] / "support" / "faulty_runtime"


def retry_now(bench):
    with bench.database.begin() as session:
        session.execute(text("UPDATE jobs SET retry_at = now() - interval '1 second'"))
    return bench.work(at_most=1)


def greedy_model():
    """Given a loud frame, which the check signal has none of, it asks for more memory than any machine has."""
    nodes = [
        helper.make_node("ReduceMax", ["audio"], ["peak"], axes=[1]),
        helper.make_node("ReduceMax", ["peak"], ["top"], axes=[0], keepdims=0),
        helper.make_node("Greater", ["top", "loud"], ["is_loud"]),
        helper.make_node("Where", ["is_loud", "vast", "one"], ["size"]),
        helper.make_node("ConstantOfShape", ["size"], ["zeros"]),
        helper.make_node("ReduceSum", ["zeros"], ["zero"]),
        helper.make_node("Add", ["peak", "zero"], ["out"]),
    ]
    sizes = {"vast": np.int64([2**55]), "one": np.int64([1])}
    return graph_of(nodes, [None, 16_000], loud=np.float32(0.9), **sizes).SerializeToString()


def test_onnx_runtime_out_of_memory_holds_the_job_up(bench):
    described = {"name": "greedy", "rate_hz": 16_000, "class": "Bang", "activation": "sigmoid"}
    response = bench.http.post("/models", content=greedy_model(), params=described)
    assert response.status_code == 201, response.text
    write_wav(bench.folder / "a_20240101_000000.wav", noise(3, 16_000, peak=0.99), 16_000)
    bench.run(model="greedy")
    for _ in range(MAX_CRASHES):
        assert retry_now(bench) == 1
    job = bench.job()
    assert (job["state"], job["files"]["failed"]) == ("running", 0)
    assert "ONNX Runtime could not run the model 'greedy'" in job["waiting"] and "alloc" in job["waiting"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("device", "CUDA failure 719"),
        ("segfault", "ONNX Runtime crashed (Segmentation fault"),
        ("hang", "ONNX Runtime made no progress"),
        ("killed", "for want of memory"),
        ("memory", "ran out of memory"),
    ],
)
def test_the_job_waits_and_goes_on_once_the_fault_has_passed(bench, monkeypatch, tmp_path, fault, reason):
    (named := tmp_path / "fault").write_text(fault)
    monkeypatch.setenv("RUNTIME_FAULT", str(named))
    monkeypatch.setenv("PYTHONPATH", str(FAULTY_RUNTIME), prepend=os.pathsep)
    scene(bench.folder / "a_20240101_000000.wav", 9, ("tonal", 3, 3))
    with closing(Runner(bench.database, Settings(stall_s=3), threading.Event())) as bench.runner:
        bench.post()
        bench.work(at_most=2)
        assert reason in bench.job()["waiting"]
        with bench.database() as session:
            assert session.scalar(text("SELECT crashes FROM analyses")) == 0
        named.unlink()
        retry_now(bench)
    job = bench.job()
    assert (job["state"], job["waiting"], len(bench.detections())) == ("done", None, 1)
