"""Self-contained HTML pages, from the templates beside this file."""

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(template: str, **values: object) -> str:
    """Fill in a template. Values are escaped unless they are `markupsafe.Markup`."""
    pages = Environment(loader=PackageLoader("gramloom.report"), autoescape=True, undefined=StrictUndefined)
    return pages.get_template(template).render(values)
