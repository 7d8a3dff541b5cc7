import html
import json
import re

import pytest

import pcareport


@pytest.fixture
def said():
    def text(data, **options):
        page = pcareport.Report(pcareport.analyze(data, **options)).to_html().partition("<body>")[2]
        first, _, rest = html.unescape(re.sub(r"<svg.*?</svg>|<[^>]+>", "", page, flags=re.S)).partition(
            "Contents"
        )
        return " ".join(first.split()), " ".join(rest.split())

    return text


@pytest.fixture
def cautions():
    def by_code(data, **options):
        result = json.loads(pcareport.Report(pcareport.analyze(data, **options)).to_json())
        return {caution["code"]: caution for caution in result["cautions"]}

    return by_code
