"""All that a new output takes: an analyser, its table, and a place in the list."""

import numpy as np
import pytest
from sqlalchemy import text
from sqlalchemy.orm import Mapped

from seasift.acoustics import file_pass
from seasift.acoustics.analyser import Analyser, Fact
from seasift.acoustics.scoring import ModelScorer
from seasift.store.tables import AnalysisFact, Base, RecordingFact
from tests.support.in_process import work
from tests.support.scenes import scene


class Peaks(Analyser):
    """Of the audio alone, and only where a deployment's settings ask for it."""

    writes = Fact("peaks", version=1, is_switched_on=lambda settings: settings.latitude is not None)

    def __init__(self, context):
        super().__init__(context)
        self.peaks_hz = []

    def feed(self, frame):
        self.peaks_hz.append(np.abs(frame.spectrum.bins).argmax() / 3)

    def finish(self):
        return {"peaks_hz": np.array(self.peaks_hz, np.float32)}


class Signs(Analyser):
    """Of each embedding that the job's model gives."""

    writes = Fact("signs", version=1)
    needs = (ModelScorer,)

    def __init__(self, context):
        super().__init__(context)
        self.signs = []
        context.analysers[ModelScorer].subscribe(self.add, "embedding")

    def add(self, index, samples, outputs):
        self.signs.append(np.packbits(outputs["embedding"][:16] > 0))

    def finish(self):
        return {"signs": np.array(self.signs)}


@pytest.fixture(scope="module", autouse=True)
def tables(engine):
    """They are gone afterwards, since other tests hold the migrations and the tables equal."""

    class PeakRows(RecordingFact):
        __tablename__ = "peaks"
        peaks_hz: Mapped[bytes]

    class SignRows(AnalysisFact):
        __tablename__ = "signs"
        signs: Mapped[bytes]

    added = [PeakRows.__table__, SignRows.__table__]
    Base.metadata.create_all(engine, added)
    yield
    for table in added:
        table.drop(engine)
        Base.metadata.remove(table)


def add(monkeypatch, *analysers):
    monkeypatch.setattr(file_pass, "ANALYSERS", [*file_pass.ANALYSERS, *analysers])


def found(bench, statement):
    with bench.database.begin() as session:
        return session.execute(text(statement)).all()


def test_new_analysers_join_the_pass(bench, monkeypatch):
    add(monkeypatch, Peaks, Signs)
    scene(bench.folder / "a_20240101_100000.wav", 9)
    work(bench, bench.post(latitude=58, longitude=-6))
    assert found(bench, "SELECT channel, version, length(peaks_hz) FROM peaks") == [(1, 1, 3 * 4)]
    assert found(bench, "SELECT analysis_id, version, length(signs) FROM signs") == [(1, 1, 3 * 2)]
