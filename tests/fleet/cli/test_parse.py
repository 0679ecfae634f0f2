import gzip
import json

import pytest

PAGE = (
    '<div data-component-type="s-search-result" data-asin="0132350882"><a href="/dp/0132350882">'
    '<h2>Größe \x1b[2J</h2></a><span class="a-price"><span class="a-offscreen">37,43 €</span></span></div>'
).encode()


@pytest.mark.parametrize(("body", "site"), [(PAGE, "amazon"), (gzip.compress(PAGE), "study.toml")])
def test_json(fleet, tmp_path, body, site):
    name = "page" if body == PAGE else "page.gz"
    (tmp_path / name).write_bytes(body)
    (tmp_path / "study.toml").write_text('extends = "amazon"')
    result = json.loads(fleet("parse", name, "--site", site, "--json", cwd=tmp_path).stdout)
    (item,) = result["lists"][0]["items"]
    assert (result["outcome"], result["reason"], result["lists"][0]["heading"]) == ("ok", None, None)
    assert (item["id"], item["sponsored"], item["price"], item["rating"]) == ("0132350882", False, 37.43, None)


def test_text_for_people_holds_no_control_codes(fleet, tmp_path):
    (tmp_path / "page").write_bytes(PAGE)
    assert "1  0132350882  Größe  [2J" in fleet("parse", tmp_path / "page", "--site", "amazon").stdout


@pytest.mark.parametrize(
    ("body", "site", "cause"),
    [
        (None, "amazon", "page.gz: cannot be read: No such file"),
        (gzip.compress(PAGE)[:40], "amazon", "page.gz: the gzip data is damaged"),
        (gzip.compress(bytes(2**20)) * 33, "amazon", "limit of 32 MB"),
        (gzip.compress(PAGE), "amazin", "no site is called 'amazin'"),
    ],
    ids=["missing", "cut", "large", "site"],
)
def test_mistakes(fleet, tmp_path, body, site, cause):
    if body:
        (tmp_path / "page.gz").write_bytes(body)
    result = fleet("parse", tmp_path / "page.gz", "--site", site, "--json")
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
