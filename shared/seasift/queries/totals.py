"""Effort and detected time for each class. Both are unions: a site counts a second once, whatever overlaps."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Select, func, select, true
from sqlalchemy.orm import Session

from seasift.queries.scope.resolving import Scope
from seasift.schemas.overview import ClassTotals
from seasift.store.tables import Analysis, Detection, Summary

_SPANS = func.unnest(Summary.effort).table_valued("part", with_ordinality="number").render_derived().lateral()


def class_totals(session: Session, scope: Scope) -> dict[str, ClassTotals]:
    """For the deployments of one site."""
    totals = {name: ClassTotals() for name in scope.classes}
    for name, effort_s in session.execute(_effort(scope.jobs).add_columns(_seconds(func.range_agg(_SPANS.c.part)))):
        totals[name] = ClassTotals(effort_s=effort_s, detected_s=0, detections=0)
    detected = _seconds(func.range_agg(func.tstzrange(Detection.start, Detection.end)))
    for name, count, detected_s in session.execute(
        select(Detection.class_name, func.count(), detected)
        .where(Detection.job_id.in_(scope.jobs))
        .group_by(Detection.class_name)
    ):
        totals[name].detections, totals[name].detected_s = count, float(detected_s)
    return totals


def overlap_s(session: Session, scope: Scope) -> float:
    """Seconds of effort that more than one file covers, and that the totals count once."""
    doubled = func.sum(Summary.effort_s).filter(_SPANS.c.number == 1) - _seconds(func.range_agg(_SPANS.c.part))
    rows = session.execute(_effort(scope.jobs).add_columns(doubled))
    return abs(round(max((seconds for _, seconds in rows), default=0.0), 3))


def _effort(job_ids: Collection[int]) -> Select[Any]:
    """A row for each span of each file's effort, since Postgres 14 cannot aggregate multiranges."""
    files = select(Summary.class_name).join(Analysis).outerjoin(_SPANS, true())
    return files.where(Analysis.job_id.in_(job_ids)).group_by(Summary.class_name)


def _seconds(multirange: ColumnElement[Any]) -> ColumnElement[Any]:
    span = func.unnest(multirange).column_valued("span")
    return select(func.extract("epoch", func.sum(func.upper(span) - func.lower(span)))).scalar_subquery()
