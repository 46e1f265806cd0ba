"""Fills a template to make one self-contained HTML file."""

from datetime import UTC, datetime
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from seasift.core.class_titles import title_of, with_class_titles
from seasift.core.flags import explain_flag
from seasift.core.units import duration

if TYPE_CHECKING:
    import jinja2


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
    # Piece by piece, since Python would hold the whole page at two or four bytes a character.
    return b"".join(map(str.encode, templates().get_template(template).generate(common | values)))
