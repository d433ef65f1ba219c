import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_the_data_dictionary_agrees_with_the_schema():
    script = runpy.run_path(str(ROOT / "docs" / "data_dictionary.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["current_page"](), "run docs/data_dictionary.py"


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
