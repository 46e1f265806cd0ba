"""The rules between a site's deployments: no source lies within another, and all positions lie close together."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from seasift.core.errors import ConflictError
from seasift.schemas.deployments import DeploymentSettings
from seasift.store.registry import settings_of, site_key
from seasift.store.stored_files import IS_REVIEWED, IS_SCORED
from seasift.store.tables import Deployment, Recording, Scan, Site

_MAX_SITE_WIDTH_KM = 100  # a few minutes of sunrise


class Neighbours:
    """One site's deployments, indexed so that checking each of a thousand more takes no longer than the first."""

    def __init__(self, session: Session, site: Site) -> None:
        self.site, self._session = site, session
        self.by_source: dict[str, Deployment] = {}
        self._within = defaultdict[str, list[Deployment]](list)
        self._positions: dict[Deployment, DeploymentSettings] = {}
        self._first: DeploymentSettings | None = None
        self._radius_km = 0.0  # no position is further than this from the first

    def add(self, deployment: Deployment) -> None:
        self.by_source[deployment.source] = deployment
        for folder in _folders_down_to(deployment.source):
            self._within[folder].append(deployment)
        self._note_position(deployment, settings_of(deployment))

    def claim_source(self, source: str, except_for: Deployment | None = None) -> None:
        """Refuse a source that would be counted twice. An overlapping deployment that failed empty is deleted."""
        for other in self.check_source(source, except_for):
            del self.by_source[other.source]
            self._session.delete(other)
            self._session.flush()

    def check_source(self, source: str, except_for: Deployment | None = None) -> list[Deployment]:
        """Refuse as `claim_source` does, but store nothing. Returns the deployments that would give way."""
        folders, giving_way = list(_folders_down_to(source)), []
        around = [self.by_source.get(spelling) for folder in folders for spelling in (folder, folder + "/")]
        for other in dict.fromkeys([*around, *self._within[folders[-1]]]):
            if other is None or other is except_for or self.by_source.get(other.source) is not other:
                continue
            if not other.problem or self._is_in_use(other):
                raise ConflictError(
                    f"{_name(other).capitalize()} of {self.site.name} already covers {other.source}, so the files of "
                    f"{source} would be counted twice. Run that source again, or delete that deployment first."
                )
            self.forget_position(other)
            giving_way.append(other)
        return giving_way

    def check_position(self, deployment: Deployment, settings: DeploymentSettings) -> None:
        """Refuse a position far from the site's others: it is a mistake, such as a lost minus sign, or another site."""
        if self._first and settings.distance_km(self._first) + self._radius_km > _MAX_SITE_WIDTH_KM:
            for other, position in self._positions.items():
                if other is not deployment and (distance_km := settings.distance_km(position)) > _MAX_SITE_WIDTH_KM:
                    raise ConflictError(
                        f"This position is {distance_km:,.0f} km from that of {_name(other)} of the same site. Check "
                        "both (west and south are negative), or name another site. If the site's other positions are "
                        "the wrong ones, correct one of those deployments and add correct_site (--correct-site)."
                    )
        self._note_position(deployment, settings)

    def forget_position(self, deployment: Deployment) -> None:
        """One that is about to be replaced must not stand in the way of another's."""
        self._positions.pop(deployment, None)

    def corrections(self, deployment: Deployment, right: DeploymentSettings) -> dict[Deployment, DeploymentSettings]:
        """New positions for the others that lie far from this one: with their signs put right, or else this one."""
        corrected = {}
        for other, wrong in self._positions.items():
            if other is not deployment and right.distance_km(wrong) > _MAX_SITE_WIDTH_KM:
                assert wrong.latitude is not None and wrong.longitude is not None
                signed = (
                    DeploymentSettings(latitude=north * wrong.latitude, longitude=east * wrong.longitude)
                    for north, east in product((1, -1), repeat=2)
                )
                nearest = min(signed, key=right.distance_km)
                same = DeploymentSettings(latitude=right.latitude, longitude=right.longitude)
                corrected[other] = nearest if right.distance_km(nearest) <= _MAX_SITE_WIDTH_KM else same
        return corrected

    def _note_position(self, deployment: Deployment, settings: DeploymentSettings) -> None:
        self.forget_position(deployment)
        if settings.latitude is not None:
            self._positions[deployment], self._first = settings, self._first or settings
            self._radius_km = max(self._radius_km, settings.distance_km(self._first))

    def _is_in_use(self, deployment: Deployment) -> bool:
        has_results = exists().where(Recording.deployment_id == deployment.id, IS_SCORED | IS_REVIEWED)
        return bool(self._session.scalar(select(has_results | exists().where(Scan.deployment_id == deployment.id))))


def check_against_site(session: Session, site: str, source: str, settings: DeploymentSettings) -> None:
    """Refuse what registering would refuse because of the site's other deployments. It takes no lock."""
    others = session.scalars(select(Deployment).join(Site).where(Site.key == site_key(site)).order_by(Deployment.id))
    if deployments := others.all():
        neighbours = Neighbours(session, deployments[0].site)
        for each in deployments:
            neighbours.add(each)
        if (known := neighbours.by_source.get(source)) is None:
            neighbours.check_source(source)
        neighbours.check_position(known or Deployment(), settings)


def covering_elsewhere(session: Session, site: str, source: str) -> list[Deployment]:
    """Other sites' deployments whose source is this one, or lies inside or around it. That is allowed."""
    folders = list(_folders_down_to(source))
    around = Deployment.source.in_([spelling for folder in folders for spelling in (folder, folder + "/")])
    inside = Deployment.source.startswith(folders[-1] + "/", autoescape=True)
    elsewhere = select(Deployment).join(Site).where(Site.key != site_key(site), around | inside)
    failed_empty = Deployment.problem.is_not(None) & ~exists().where(Recording.deployment_id == Deployment.id)
    return list(session.scalars(elsewhere.where(~failed_empty).order_by(Deployment.id)))


def _folders_down_to(source: str) -> Iterator[str]:
    parts = source.rstrip("/").split("/")
    return ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))


def _name(deployment: Deployment) -> str:
    return f"deployment {deployment.id}" if deployment.id else "another new deployment"
