"""Reading a page back, without a browser."""

import base64
import html
import re
from pathlib import Path
from xml.etree import ElementTree


def source(location):
    return Path(location).read_text(encoding="utf-8")


def text(page):
    """The words that a reader sees."""
    page = re.sub(r"</?(b|a|small)\b[^>]*>", "", page.partition("<body>")[2] or page)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def figures(page):
    """Each figure's title, and the texts drawn in it."""
    return [(html.unescape(alt), drawn(uri)) for uri, alt in re.findall(r'<img src="([^"]*)" alt="([^"]*)"', page)]


def drawn(uri):
    svg = ElementTree.fromstring(base64.b64decode(uri.removeprefix("data:image/svg+xml;base64,")))
    return [node.text for node in svg.iter("{http://www.w3.org/2000/svg}text")]
