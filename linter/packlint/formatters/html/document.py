"""Assembles a self-contained page. Its content security policy allows no request, and no script but `page.js`."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import read_text
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring

from packlint.formatters.html.elements import HtmlContent, create_element

_PACKAGE = "packlint.formatters.html"


class Verdict(NamedTuple):
    text: str
    style: str  # `good`, `warning`, `bad` or `muted`


def render_document(title: str, subject: str, verdict: Verdict | None, *content: HtmlContent, package: str) -> str:
    """Return the page `title` about `subject`. The `page.css` of `package` follows the shared style sheet."""
    style, script = Element("style"), Element("script")
    style.text = read_text(_PACKAGE, "page.css") + read_text(package, "page.css")
    script.text = read_text(_PACKAGE, "page.js")
    digest = b64encode(sha256(script.text.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-{digest}'"
    head = create_element(
        "head",
        create_element("meta", charset="utf-8"),
        create_element("meta", http_equiv="Content-Security-Policy", content=policy),
        create_element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        create_element("link", rel="icon", href="data:,"),
        create_element("title", f"{title}: {subject}"),
        style,
    )
    header = create_element(
        "header",
        create_element("div", create_element("p.muted", f"packlint · {title}"), create_element("h1", subject)),
        create_element(f"p.verdict.{verdict.style}", verdict.text) if verdict else None,
    )
    body = create_element("body", header, create_element("main", content), script)
    return "<!doctype html>\n" + tostring(create_element("html", head, body, lang="en"), "unicode", "html")
