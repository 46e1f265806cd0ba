"""What the report reads in one pass is what the ordinary answers give."""

from seasift.queries.levels.overview import site_levels
from seasift.queries.presence.overview import site_presence
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.series import sites_in
from seasift.schemas.presence import PresenceFilters
from seasift.schemas.views import dump
from tests.support.planted import plant, recording


def test_an_overview_has_the_rows_of_the_answers(bench):
    files = {"2024-01-31 23:50": recording(tonal=[(0, 900)]), "2024-03-31 12:00": recording(clicks=[(30, 60)])}
    plant(bench, files, latitude=58, longitude=-6)
    asked = {"timezone": "Europe/London"}
    query = PresenceFilters.model_validate(asked)
    with bench.database() as session:
        scope = resolve(session, query)
        (site,) = sites_in(session, scope, query)
        presence = site_presence(session, site, query, [[name] for name in scope.classes])
        levels = site_levels(session, site, query.zone)
    for rows, path, parameters in [
        (presence.rates, "/rates", {"bin": "hour"}),
        (presence.daily_rates, "/rates", {"bin": "day"}),
        (presence.days, "/presence", {"bin": "day"}),
        (presence.by_light, "/patterns", {"by": "light"}),
        (presence.by_month, "/patterns", {"by": "month"}),
        (levels.series, "/levels", {"bin": "hour"}),
        (levels.spectrum, "/levels", {"bin": "all", "statistic": "mean,p5,median,p95"}),
    ]:
        assert rows
        assert [dump(each, "json") for each in rows] == bench.items(path, **asked, **parameters), path
