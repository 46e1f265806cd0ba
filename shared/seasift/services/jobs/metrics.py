"""The ledger's figures in Prometheus's text format. They are read at each scrape, so any API replica serves."""

from prometheus_client import CollectorRegistry, Gauge, generate_latest
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.schemas.states import FileState
from seasift.services.jobs.kinds import FILES, KINDS, SCANS, count_pending
from seasift.store.ledger import is_free
from seasift.store.tables import Analysis, Job, Scan


def render_metrics(session: Session) -> bytes:
    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, value: float | None) -> None:
        Gauge(f"seasift_{name}", meaning, registry=registry).set(value or 0)

    by_state = dict(session.execute(select(Analysis.state, func.count()).group_by(Analysis.state)).all())
    files = Gauge("seasift_files", "Files of all jobs, by state.", ["state"], registry=registry)
    for state in FileState:
        files.labels(state.value).set(by_state.get(state, 0))
    for kind in KINDS:
        gauge(f"{kind.name}_pending", f"The {kind.name} that are still to do.", count_pending(session, kind))
        leased = count_pending(session, kind, ~is_free(kind.table))
        gauge(f"{kind.name}_in_progress", f"The {kind.name} that a worker holds now.", leased)
    jobs = session.scalars(select(func.count(Job.id.distinct())).where(FILES.pending, Job.waiting.is_not(None))).one()
    scans = count_pending(session, SCANS, Scan.waiting.is_not(None))
    gauge("jobs_waiting", "Jobs and scans that wait for storage, the spool, memory or ONNX Runtime.", jobs + scans)
    gauge("audio_seconds", "Audio analysed.", session.scalar(select(func.sum(Analysis.duration_s))))
    return generate_latest(registry)
