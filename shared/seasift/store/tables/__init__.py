"""The schema: what users declare, the facts read from audio, the ledger of work, derived rows, and reviews."""

from seasift.store.tables.base import Base
from seasift.store.tables.declared import Deployment, Job, Site, StoredModel, StoredProjection
from seasift.store.tables.derived import Confirmation, Detection, Summary
from seasift.store.tables.facts import (
    AnalysisFact,
    FrameCodes,
    FrameScores,
    Recording,
    RecordingFact,
    SegmentFact,
    SoundLevels,
    Spectra,
    StoredSegment,
)
from seasift.store.tables.ledger import AdaptationRun, Analysis, Leased, Rescoring, Scan
from seasift.store.tables.logins import Login
from seasift.store.tables.reviews import Adaptation, Review, Sample, SampledFrame, SampleRangeRow

__all__ = [
    "Adaptation",
    "AdaptationRun",
    "Analysis",
    "AnalysisFact",
    "Base",
    "Confirmation",
    "Deployment",
    "Detection",
    "FrameCodes",
    "FrameScores",
    "Job",
    "Leased",
    "Login",
    "Recording",
    "RecordingFact",
    "Rescoring",
    "Review",
    "Sample",
    "SampleRangeRow",
    "SampledFrame",
    "Scan",
    "SegmentFact",
    "Site",
    "SoundLevels",
    "Spectra",
    "StoredModel",
    "StoredProjection",
    "StoredSegment",
    "Summary",
]
