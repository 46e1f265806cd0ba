"""Fills a template to make one self-contained HTML file."""

from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from seasift.units import duration

_TITLES = {"tonal,clicks": "Toothed whales", "tonal": "Whistles and calls", "clicks": "Clicks", "vessel": "Vessels"}


def title_of(label: str) -> str:
    return _TITLES.get(label, label)


def render(template: str, **values: Any) -> bytes:
    import jinja2
    from plotly.offline import get_plotlyjs

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("seasift.report"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"duration": duration, "title_of": title_of}
    common = {"version": version("seasift"), "made_at": datetime.now(UTC), "plotly": get_plotlyjs()}
    return environment.get_template(template).render(common | values).encode()
