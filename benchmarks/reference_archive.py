"""COPY the reference archive's results into the real schema: 12 moorings, 3 years, 20 minutes in each hour.

Each file is a copy of one of a few templates, whose rows come from the real `derive`. So a new threshold gives what
it would on real results.
"""

import struct
from datetime import UTC, datetime, timedelta

import numpy as np
from sqlalchemy import select, text, update

from seasift.acoustics.codes.projection import Projection
from seasift.acoustics.levels.bands import BAND_SCHEME, count_bands
from seasift.acoustics.levels.pieces import piece_edges_s
from seasift.acoustics.masking.floors import PROBE_RESULT
from seasift.acoustics.models.checking import check_model, default_model
from seasift.acoustics.models.model import Model
from seasift.acoustics.results import PROBE, PROBE_CODE
from seasift.core.spans import HOUR_US, to_us
from seasift.derive.findings import derive
from seasift.lab.projections import projection_for
from seasift.schemas.cards import CODE_BYTES
from seasift.schemas.deployments import DeploymentSettings
from seasift.store.catalogue import add_model
from seasift.store.database import copy_rows
from seasift.store.facts import SegmentFacts, pack_probes
from seasift.store.tables import (
    Analysis,
    Deployment,
    FrameScores,
    Job,
    Recording,
    Site,
    SoundLevels,
    StoredProjection,
    StoredSegment,
    Summary,
)
from tests.support.scenes import other_model

SITES, YEARS, RATE_HZ, FILE_S = 12, (2021, 2022, 2023), 96_000, 1200
RARE_SCORE = 0.99999
_TEMPLATES, _QUIET = 400, 200
_PROBES_PER_FILE = 19
_SAMPLES = RATE_HZ * FILE_S
_POSTGRES_EPOCH_US = to_us(datetime(2000, 1, 1, tzinfo=UTC))
_ORIGIN = datetime(1970, 1, 1, tzinfo=UTC)


class Template:
    def __init__(self, rng, card, thresholds, busy):
        scores = (rng.random((FILE_S // 3, 3)) ** 6 * 0.5).astype(np.float32)
        for column, each in enumerate(card.classes):
            hits = rng.random(len(scores)) < (busy * rng.random() * 0.11 + 0.001)
            hits |= np.roll(hits, 1) & (rng.random(len(scores)) < 0.5)
            scores[hits, column] = rng.uniform(each.threshold, 0.9999, hits.sum())
        noise_db = rng.normal(-110, 4)
        noise_probes = [
            (frame, column, noise_db, np.nan, np.nan, 0, 10, 0, np.nan)
            for frame in range(0, 400, 17)
            for column in (0, 1)
        ]
        steps_db = rng.choice([-6, -2, 2, 6], _PROBES_PER_FILE)
        test_probes = [
            (21 * n + 7, n % 2, noise_db, noise_db + 24 + step, step > 0, 0, 10, 0, np.nan)
            for n, step in enumerate(steps_db)
        ]
        self.scores, self.probes = scores, np.array(noise_probes + test_probes, PROBE)
        lengths_s = np.diff(piece_edges_s(FILE_S, opens_file=True))
        powers = 10 ** rng.normal(-7, 0.3, (len(lengths_s), count_bands(RATE_HZ)))
        self.levels = np.column_stack([lengths_s, powers]).astype("<f4").tobytes()
        self._options = {"start": _ORIGIN, "rate_hz": RATE_HZ, "card": card, "thresholds": thresholds}

    def finish(self):
        facts = [SegmentFacts(0, 0, _SAMPLES, self.scores, self.probes)]
        self.classes = derive(facts, settings=DeploymentSettings(), **self._options).classes
        self.runs = {
            name: np.array(
                [(r.first_sample, to_us(r.start), to_us(r.end), r.n_frames, r.score) for r in found.detections]
            ).reshape(-1, 5)
            for name, found in self.classes.items()
        }
        return self


def load(database, share, n_sites=SITES, years=YEARS, *, findings=True):
    """`share` of each year's hours. Without `findings` there are scores, but no levels, summaries or detections."""
    rng, card = np.random.default_rng(0), default_model().card
    thresholds = {each.name: each.threshold for each in card.classes}
    templates = [Template(rng, card, thresholds, number >= _QUIET) for number in range(_TEMPLATES + 1)]
    templates[-1].scores[200] = RARE_SCORE
    templates = [each.finish() for each in templates]
    second = check_model(other_model())
    with database.begin() as session:
        models = [add_model(session, default_model()), add_model(session, second)]
        sites = [Site(name=f"Site {number}", key=f"site {number}") for number in range(1, n_sites + 1)]
        session.add_all(sites)
    n_hours, n_recordings, n_analyses = round(8760 * share), 0, 0
    for number, site in enumerate(sites):
        for year in years:
            starts = [datetime(year, 1, 1, tzinfo=UTC) + timedelta(hours=hour) for hour in range(n_hours)]
            with database.begin() as session:
                session.execute(text("SET LOCAL session_replication_role = replica"))  # skips the foreign keys' checks
                settings = DeploymentSettings(timezone="UTC", latitude=56 + number / 5, longitude=-6).model_dump(
                    mode="json"
                )
                source = f"/no-audio/site-{number}/{year}"
                deployment = Deployment(
                    site_id=site.id, source=source, settings=settings, applied_revision=1, longest_s=FILE_S
                )
                session.add(deployment)
                session.flush()
                recordings = np.arange(n_hours) + n_recordings + 1
                _copy_recordings(session, deployment, recordings.tolist(), starts)
                n_recordings += n_hours
                for model in models[: 2 if number == 0 else 1]:
                    first = model is models[0]
                    job = Job(deployment_id=deployment.id, model_id=model.id, channel=1, thresholds=thresholds)
                    job.current = job.takes_new_files = first
                    session.add(job)
                    session.flush()
                    # Animals come for hours at a time, and in one file of 500 score very high.
                    busy = np.repeat(rng.random(n_hours // 6 + 1) < 0.25, 6)[:n_hours]
                    chosen = np.where(
                        rng.random(n_hours) < 0.002, _TEMPLATES, rng.integers(_QUIET, size=n_hours) + _QUIET * busy
                    )
                    ids = (np.arange(n_hours) + n_analyses + 1).tolist()
                    _copy_results(
                        session,
                        job,
                        list(zip(ids, recordings.tolist(), starts, map(templates.__getitem__, chosen), strict=True)),
                        findings,
                    )
                    n_analyses += n_hours
    with database() as session:
        connection = session.connection(execution_options={"isolation_level": "AUTOCOMMIT"})
        for table, count in (("recordings", n_recordings), ("analyses", n_analyses)):
            connection.execute(text(f"SELECT setval('{table}_id_seq', {count})"))
        connection.execute(text("VACUUM ANALYZE"))


def add_codes(database):
    """Give every frame a code. Files differ from each other more than their frames do, as at sea."""
    rng, n_frames = np.random.default_rng(1), FILE_S // 3
    projection = projection_for(Model.load(default_model().onnx))
    scatter = rng.standard_normal((100 * n_frames, CODE_BYTES), np.float32)
    as_code = Projection(np.eye(CODE_BYTES, dtype=np.float32), np.zeros(CODE_BYTES, np.float32)).encode
    with database.begin() as session:
        jobs = session.scalars(select(Job).where(Job.current).order_by(Job.id)).all()
        stored = StoredProjection(original_sha256=jobs[0].model.sha256, values=projection.to_bytes())
        session.add(stored)
    columns = "projection_id, gain_db, recording_id, channel, segment, codes, probes, true_rate_hz, n_samples"
    for job in jobs:
        with database.begin() as session:
            session.execute(text("SET LOCAL session_replication_role = replica"))
            session.execute(update(Job).filter_by(id=job.id).values(projection_id=stored.id))
            ids = session.scalars(select(Recording.id).filter_by(deployment_id=job.deployment_id)).all()
            cursor = session.connection().connection.cursor()
            with cursor.copy(f"COPY frame_codes ({columns}) FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(["int4", "float8", "int4", "int4", "int4", "bytea", "bytea", "int4", "int8"])
                for id in sorted(ids):
                    first = rng.integers(len(scatter) - n_frames)
                    points = scatter[first : first + n_frames] + 2 * rng.standard_normal(CODE_BYTES, np.float32)
                    probes = rng.bytes(_PROBES_PER_FILE * PROBE_CODE.itemsize)
                    copy.write_row((stored.id, 0, id, 1, 0, as_code(points).tobytes(), probes, RATE_HZ, _SAMPLES))
    with database() as session:
        session.connection(execution_options={"isolation_level": "AUTOCOMMIT"}).execute(text("VACUUM ANALYZE"))


def _copy_recordings(session, deployment, ids, starts):
    columns = "id deployment_id key file version survey_version size_bytes rate_hz channels encoding duration_s"
    columns += " start start_origin"
    names = [f"67416073.{start:%y%m%d%H%M%S}.wav" for start in starts]
    rows = (
        (
            id,
            deployment.id,
            name.encode(),
            name,
            f"{id:032x}",
            f"{id:032x}",
            2 * _SAMPLES + 44,
            RATE_HZ,
            1,
            "PCM_16",
            FILE_S,
            start,
            "name",
        )
        for id, name, start in zip(ids, names, starts, strict=True)
    )
    copy_rows(session, Recording, columns.split(), rows)
    copy_rows(
        session,
        StoredSegment,
        ["recording_id", "number", "first_sample", "n_samples", "offset_s"],
        ((id, 0, 0, _SAMPLES, 0) for id in ids),
    )


def _copy_results(session, job, files, findings):
    length = timedelta(seconds=FILE_S)
    columns = "id job_id recording_id state claimed_at finished_at duration_s derived_revision effort_s audio_end"
    rows = (
        (id, job.id, recording, "done", start, start + length, FILE_S, 1, FILE_S, start + length)
        for id, recording, start, _ in files
    )
    copy_rows(session, Analysis, columns.split(), rows)
    rows = ((id, 0, _SAMPLES, template.scores.tobytes(), pack_probes(template.probes)) for id, _, _, template in files)
    copy_rows(session, FrameScores, ["analysis_id", "segment", "n_samples", "scores", "probes"], rows)
    if not findings:
        return
    rows = ((recording, job.channel, 0, _SAMPLES, BAND_SCHEME, template.levels) for _, recording, _, template in files)
    if job.current:  # a second model's job finds them stored
        columns = "recording_id channel segment n_samples band_scheme power"
        copy_rows(session, SoundLevels, columns.split(), rows)

    def summaries():
        for id, _, start, template in files:
            effort = f"{{[{start},{start + length})}}"
            for name, found in template.classes.items():
                probe_results = np.frombuffer(found.probe_results, PROBE_RESULT).copy()
                probe_results["time_us"] += to_us(start) // HOUR_US * HOUR_US
                counts = found.frames, int(template.runs[name][:, 3].sum())
                yield (
                    id,
                    name,
                    effort,
                    FILE_S,
                    found.detected_samples / RATE_HZ,
                    *counts,
                    found.top_score,
                    probe_results.tobytes(),
                )

    columns = "analysis_id class_name effort effort_s detected_s frames frames_detected top_score soundings"
    copy_rows(session, Summary, columns.split(), summaries())
    _copy_detections(session, job, files)


def _copy_detections(session, job, files):
    """In Postgres's binary form, a file's rows together as a worker would have written them."""
    packers = {name: struct.Struct(f">hiii{len(name)}siqiiiqiqiiifif") for name in job.thresholds}
    columns = 'analysis_id, class_name, first_sample, job_id, start, "end", n_frames, score, threshold'
    cursor = session.connection().connection.cursor()
    with cursor.copy(f"COPY detections ({columns}) FROM STDIN (FORMAT BINARY)") as copy:
        copy.write(b"PGCOPY\n\xff\r\n\0" + bytes(8))
        for id, _, start, template in files:
            base_us = to_us(start) - _POSTGRES_EPOCH_US
            copy.write(
                b"".join(
                    packers[name].pack(
                        *(9, 4, id, len(name), name.encode(), 8, int(first), 4, job.id),
                        *(
                            8,
                            base_us + int(begin_us),
                            8,
                            base_us + int(end_us),
                            4,
                            int(n),
                            4,
                            score,
                            4,
                            job.thresholds[name],
                        ),
                    )
                    for name, runs in template.runs.items()
                    for first, begin_us, end_us, n, score in runs.tolist()
                )
            )
        copy.write(b"\xff\xff")
