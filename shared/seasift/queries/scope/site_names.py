"""From the names that users give to sites. A name may hold a comma, and so may a list of names."""

from collections.abc import Iterable
from itertools import combinations

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError
from seasift.schemas.filters import MAX_SITES
from seasift.store.registry import site_key
from seasift.store.tables import Site

_SITE = select(Site).where(Site.key == bindparam("key"))


def find_sites(session: Session, given: Iterable[str]) -> list[Site]:
    """Find sites by name. Each text is a whole name if there is such a site, and otherwise a list with commas."""
    return list(dict.fromkeys(site for text in given for site in _sites_named(session, text)))


def find_site(session: Session, name: str) -> Site:
    """Find one site, and refuse a name that means several."""
    site, *others = find_sites(session, [name])
    if others:
        raise InvalidInputError(f"This takes exactly one site, and {name!r} names several. Ask once for each.")
    return site


def _sites_named(session: Session, text: str) -> list[Site]:
    if site := session.scalar(_SITE, {"key": site_key(text)}):
        return [site]
    known = {site.key: site for site in session.scalars(select(Site).order_by(Site.key))}
    parts = text.split(",")
    if len(parts) > MAX_SITES:
        raise InvalidInputError(f"Name at most {MAX_SITES} sites, or leave out `site` for all of them.")
    for first, last in combinations(range(len(parts)), 2):
        if site := known.get(site_key(",".join(parts[first : last + 1]))):
            raise InvalidInputError(
                f"The name of the site {site.name!r} holds a comma, so it cannot be in a list with commas. "
                "Repeat `site` for each site."
            )
    names = [part.strip() for part in parts if part.strip()] or [text]
    if unknown := [name for name in names if site_key(name) not in known]:
        listed = ", ".join(repr(site.name) if "," in site.name else site.name for site in known.values())
        raise InvalidInputError(f"Unknown site {unknown[0][:200]!r}. Known sites: {listed or 'none yet'}.")
    return [known[site_key(name)] for name in names]
