"""All that a new output takes: an analyser, its table, and a place in the list."""

import numpy as np
import pytest
from sqlalchemy import text
from sqlalchemy.orm import Mapped

from seasift.acoustics import file_pass
from seasift.acoustics.analyser import Analyser, Fact
from seasift.acoustics.levels.meter import LevelMeter
from seasift.acoustics.scoring import ModelScorer
from seasift.core.errors import BadFileError
from seasift.services.jobs import wanted_facts
from seasift.store.tables import AnalysisFact, Base, RecordingFact
from tests.support.in_process import work
from tests.support.scenes import scene


class Peaks(Analyser):
    """Of the audio alone, and only where a deployment's settings ask for it."""

    writes = Fact("loudest_lines", version=1, is_switched_on=lambda settings: settings.latitude is not None)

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
        __tablename__ = "loudest_lines"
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
    extended = [*file_pass.ANALYSERS, *analysers]
    for module in (file_pass, wanted_facts):
        monkeypatch.setattr(module, "ANALYSERS", extended)


def found(bench, statement):
    with bench.database.begin() as session:
        return session.execute(text(statement)).all()


def test_new_analysers_join_the_pass(bench, monkeypatch):
    add(monkeypatch, Peaks, Signs)
    scene(bench.folder / "a_20240101_100000.wav", 9)
    work(bench, bench.post(latitude=58, longitude=-6))
    assert found(bench, "SELECT channel, version, length(peaks_hz) FROM loudest_lines") == [(1, 1, 3 * 4)]
    assert found(bench, "SELECT analysis_id, version, length(signs) FROM signs") == [(1, 1, 3 * 2)]


@pytest.fixture
def analysed(bench):
    scene(bench.folder / "a_20240101_100000.wav", 9)
    work(bench, bench.post())
    return bench


def results(bench):
    """`xmin` changes whenever a row is written."""
    return [found(bench, f"SELECT xmin::text FROM {table}") for table in ("frame_scores", "sound_levels")]


@pytest.mark.parametrize("analyser", [Peaks, Signs])
def test_a_finished_file_is_fetched_for_a_new_fact_alone_and_counts_meanwhile(analysed, monkeypatch, analyser):
    before, recordings = results(analysed), analysed.recordings()
    add(monkeypatch, analyser)
    for idle in {LevelMeter, ModelScorer}.difference(analyser.needs):
        monkeypatch.setattr(idle, "feed", None)
    job = analysed.post(latitude=58, longitude=-6)
    analysed.work(1)
    assert (analysed.job(job["id"])["state"], analysed.recordings()) == ("running", recordings)
    assert work(analysed, analysed.post())["state"] == "done"
    assert found(analysed, f"SELECT version FROM {analyser.writes.table}") == [(1,)]
    assert (results(analysed), analysed.recordings()) == (before, recordings)

    for fact, version in ((Fact(analyser.writes.table, 2), 1), (Fact(analyser.writes.table, 2, oldest_version=2), 2)):
        monkeypatch.setattr(analyser, "writes", fact)
        work(analysed, analysed.post())
        assert found(analysed, f"SELECT version FROM {fact.table}") == [(version,)]


def test_nothing_is_fetched_for_a_fact_that_is_switched_off(analysed, monkeypatch):
    add(monkeypatch, Peaks)
    analysed.post()
    assert analysed.work() == 1


def test_a_file_that_can_no_longer_be_read_keeps_its_results(analysed, monkeypatch):
    def feed(*_):
        raise BadFileError("it is damaged")

    recordings = analysed.recordings()
    add(monkeypatch, Peaks)
    monkeypatch.setattr(Peaks, "feed", feed)
    assert work(analysed, analysed.post(latitude=58, longitude=-6))["files"]["done"] == 1
    assert analysed.recordings() == recordings
