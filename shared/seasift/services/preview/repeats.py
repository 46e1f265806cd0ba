"""What a preview says of files that another deployment has already."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy.orm import Session

from seasift.core.text import printable
from seasift.inputs.archive.records import FileRecord
from seasift.schemas.deployments import DeploymentSettings
from seasift.services.deployments.neighbours import covering_elsewhere
from seasift.services.jobs.copies import explain_copies, find_listed_copies
from seasift.store.registry import find_deployment, site_key

_MAX_NAMED = 3


class Repeats(NamedTuple):
    refusal: str | None  # as the scan would give it
    warnings: list[str]


def find_repeats(
    session: Session, site: str, source: str, settings: DeploymentSettings, new: Sequence[tuple[FileRecord, datetime]]
) -> Repeats:
    """A site refuses copies of its own files. Another site's are allowed, as its other channel may be meant."""
    own = find_deployment(session, site, source)
    copies = find_listed_copies(session, new, own.id if own else None, settings)
    refusals = [explain_copies(other, n_shared) for other, n_shared in copies if other.site.key == site_key(site)]
    elsewhere = {
        other: f"{n_shared:,} of these files are already in deployment {other.id} of {other.site.name}"
        for other, n_shared in copies
        if other.site.key != site_key(site)
    }
    for other in [] if own else covering_elsewhere(session, site, source):
        elsewhere.setdefault(other, f"This folder overlaps that of deployment {other.id} of {other.site.name}")
    warnings = [
        f"{words} ({printable(other.source)}). The same recordings would count at both sites. If that deployment has "
        "the wrong site, change its site instead."
        for other, words in list(elsewhere.items())[:_MAX_NAMED]
    ]
    if (n_more := len(elsewhere) - _MAX_NAMED) > 0:
        warnings.append(f"The same goes for {n_more:,} more of other sites' deployments.")
    return Repeats(refusals[0] if refusals else None, warnings)
