"""Templates to HTML, in which all text from a user stays text."""

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def environment(*packages: str) -> Environment:
    """For the templates of these packages, which may extend the page's own."""
    return Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (*packages, "nearkin.web")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


_PAGES = environment()


def render_page(template: str, **context: object) -> str:
    return _PAGES.get_template(template).render(context)
