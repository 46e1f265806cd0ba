"""Fills a template to make one self-contained HTML file."""

import re
from datetime import UTC, datetime
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from seasift.core.flags import explain_flag
from seasift.core.units import duration

if TYPE_CHECKING:
    import jinja2

_TITLES = {"tonal,clicks": "Toothed whales", "tonal": "Whistles and calls", "clicks": "Clicks", "vessel": "Vessels"}
_CLASS = "|".join(_TITLES)
# Only where a sentence names classes: "clicks" and "vessel" are words too, and may be part of a user's own name.
_NAMED = re.compile(
    rf"(?:^|(?<=for )|(?<=of )|(?<=class )|(?<=classes: )|(?<=lacks )|(?<=\()|(?<=[.;] ))"
    rf"(?:{_CLASS})(?:(?:, | and | or )(?:{_CLASS}))*(?=$|[.,:;)](?!\w)| (?:at|in|is|has|was|yet|means|here|already)\b)"
)


def with_class_titles(message: str) -> str:
    """Call the classes in one of the library's messages what the page and the report call them."""
    return _NAMED.sub(lambda names: re.sub(_CLASS, lambda name: f"“{title_of(name[0])}”", names[0]), message)


def title_of(label: str) -> str:
    return _TITLES.get(label, label)


def templates(*packages: str) -> "jinja2.Environment":
    """Load the report's templates, and those of any other package that builds on them."""
    import jinja2

    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in (*packages, "seasift.exports.report")])
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"duration": duration, "title_of": title_of, "explain_flag": explain_flag}
    environment.filters["with_class_titles"] = with_class_titles
    return environment


def render(template: str, **values: Any) -> bytes:
    from plotly.offline import get_plotlyjs

    common = {"version": version("seasift"), "made_at": datetime.now(UTC), "plotly": get_plotlyjs()}
    return templates().get_template(template).render(common | values).encode()
