"""The ledger's figures in Prometheus's text format. They are read at each scrape, so any API replica serves."""

from prometheus_client import CollectorRegistry, Gauge, generate_latest
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.schemas.states import FileState
from seasift.store.tables import Analysis, Job, Scan


def render_metrics(session: Session) -> bytes:
    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, value: float | None) -> None:
        Gauge(f"seasift_{name}", meaning, registry=registry).set(value or 0)

    by_state = dict(session.execute(select(Analysis.state, func.count()).group_by(Analysis.state)).all())
    files = Gauge("seasift_files", "Files of all jobs, by state.", ["state"], registry=registry)
    for state in FileState:
        files.labels(state.value).set(by_state.get(state, 0))
    pending, leased, waiting = session.execute(
        select(
            func.count(),
            func.count().filter(Analysis.lease_until > func.now()),
            func.count(Job.id.distinct()).filter(Job.waiting.is_not(None)),
        )
        .join_from(Analysis, Job)
        .where(Analysis.state == FileState.PENDING, Job.hold.is_(None))
    ).one()
    scans, waiting_scans = session.execute(select(func.count(Scan.id), func.count(Scan.waiting))).one()
    gauge("files_pending", "Files still to analyse in jobs that are not paused or cancelled.", pending)
    gauge("files_in_progress", "Files that a worker holds now.", leased)
    gauge("scans_pending", "Deployments that need a worker to scan them.", scans)
    gauge("jobs_waiting", "Jobs and scans that wait for storage or the spool.", waiting + waiting_scans)
    gauge("audio_seconds", "Audio analysed.", session.scalar(select(func.sum(Analysis.duration_s))))
    return generate_latest(registry)
