"""``--report``: the page in headless Chromium, from a local file and with no network."""

import shutil
from pathlib import Path

import polars as pl
import pytest

from file_helpers import labelled, save

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium: apt-get install chromium")
HOSTILE = [
    "</script><script>document.title='run'</script>",
    "<img src=x onerror=\"document.title='run'\">",
    "</title></svg><svg onload=\"document.title='run'\">",
    "\" autofocus onfocus=\"document.title='run'",
    "<!--<script>",
    "{{ 7 * 7 }} &amp; ${7}",
    "__proto__",
]


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    with sync_api.sync_playwright() as playwright:
        no_hosts = "--host-resolver-rules=MAP * ~NOTFOUND"
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[no_hosts])


@pytest.fixture(autouse=True)
def collection(in_tmp_path):
    labelled("c/pets/train.csv", cat=70, dog=25, owl=5)
    labelled("c/pets/test.csv", cat=29, fox=1)
    labelled("c/soil.csv", clay=400, sand=100)
    labelled("c/one.csv", only=7)


@pytest.fixture
def opened(browser, call):
    """Opens the report of a call. No page may log anything, or ask for anything but itself."""
    contexts, faults = [], []

    def page_of(*arguments, **settings):
        assert call(*arguments, "--report", "out.html")[0] != 2
        address = Path("out.html").resolve().as_uri()
        contexts.append(browser.new_context(offline=True, **settings))
        page = contexts[-1].new_page()
        for event in ("console", "pageerror", "popup"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda asked: asked.url == address or faults.append(asked))
        page.goto(address)
        return page

    yield page_of
    for context in contexts:
        context.close()
    assert faults == []


def texts(page, selector):
    return [text.strip() for text in page.locator(selector).all_text_contents()]


def cells(page, selector):
    read = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
    return page.locator(selector).evaluate_all(read)


def ranking(page):
    return [" ".join(row[:2]).strip() for row in cells(page, "#rows tbody tr")]


def test_sorting_goes_by_value_with_nan_last(opened):
    page = opened("audit", "c")
    assert ranking(page) == ["pets test", "pets train", "soil.csv", "one.csv"]
    assert texts(page, "td.sorted") == ["0.895", "0.462", "0.278", "–"]
    for heading, shown in [
        ("Normalised LRID", ["0.278", "0.462", "0.895", "–"]),
        ("Samples", ["500", "100", "30", "7"]),
        ("Imbalance ratio", ["∞", "∞", "4.00", "1.00"]),
        ("Data set", ["one.csv", "pets", "pets", "soil.csv"]),
    ]:
        page.get_by_role("button", name=heading).click()
        assert texts(page, "td.sorted") == shown
    assert texts(page, "article h3 > :first-child") == ["one.csv", "pets", "soil.csv"]
    page.check("#every-measure")
    page.get_by_role("button", name="Two-sample p-value").click()
    assert ranking(page)[0] == "pets test"


def test_filtering(opened):
    page = opened("audit", "c", "--fail-if", "n_samples > 400")
    page.fill("#filter", "TRAIN pet")
    assert (ranking(page), page.locator("article").count()) == (["pets train"], 1)
    page.fill("#filter", "(")
    assert (ranking(page), texts(page, "#shown")) == ([], ["0 splits of 4 in all."])
    page.fill("#filter", "")
    page.select_option("#only", label="Failed gates")
    assert ranking(page) == ["soil.csv"]
    assert "ID (TV)" not in texts(page, "#rows th")
    page.check("#every-measure")
    assert "ID (TV)" in texts(page, "#rows th")


def test_classes_have_names_weights_and_a_log_scale(opened):
    page = opened("audit", "c/pets")
    assert [[row[0], *row[2:]] for row in cells(page, ".classes tbody tr")] == [
        ["cat", "70", "29", "0.476"],
        ["dog", "25", "0", "1.33"],
        ["owl", "5", "0", "6.67"],
        ["fox", "0", "1", "–"],
    ]
    # The scale runs from 1% to 100%, so a share s lies at 1 + log10(s) / 2.
    widths = page.locator(".bar rect").evaluate_all("all => all.map(e => e.getAttribute('width'))")
    assert widths == ["92.25%", "69.90%", "34.95%"]
    assert page.locator("tbody .mark.split-1").count() == 2


def test_no_class_that_a_split_lacks_is_folded_away(opened):
    sizes = {f"c{n}": 300 - n for n in range(200)}
    labelled("many/train.csv", **dict(list(sizes.items())[:190]))
    labelled("many/test.csv", **{name: 1 for name, size in sizes.items() if size % 20})
    shown = texts(opened("audit", "many"), ".classes tbody th")
    assert {f"c{n}" for n in [*range(0, 200, 20), *range(190, 200)]} <= set(shown)
    assert len(shown) < 50


def test_groups_get_a_heat_map_that_follows_the_ranking(tmp_path, opened):
    save(tmp_path, "site,label\n" + "a,x\na,y\n" * 20 + "b,x\n" * 30, "groups.csv")
    page = opened("score", "groups.csv", "--by", "site")
    assert cells(page, ".heat tr") == [
        ["Group", "x", "y", "All"],
        ["b", "30", "·", "30"],
        ["a", "20", "20", "40"],
    ]
    page.get_by_role("button", name="Samples").click()
    assert texts(page, ".heat tbody th") == ["a", "b"]


@pytest.mark.parametrize("flags", [[], ["--by", HOSTILE[1]]])
def test_hostile_text_stays_text(flags, opened):
    """Without the page's own policy, which would hide a fault."""
    folder = Path("<img src=x onerror=f()>")
    folder.mkdir()
    for split, labels in [("train", HOSTILE[:4]), ("test", HOSTILE[3:])]:
        table = pl.DataFrame({HOSTILE[1]: labels, "label": labels})
        table.write_parquet(folder / f"{split}.parquet")
    splits = pl.DataFrame({HOSTILE[1]: HOSTILE, "split": HOSTILE, "label": "a\u202eb"})
    splits.write_parquet("<b>.parquet")
    paths = folder, "<b>.parquet", "<i>absent"
    page = opened("audit", *paths, *flags, "--fail-if", "ir > 1", bypass_csp=True)
    assert set(texts(page, ".classes tbody th")) == {*HOSTILE, "a\\u202eb"}
    assert page.title().startswith(f"Class imbalance: {folder}")
    assert page.locator("img, b, i, [onload], [onfocus], [onerror]").count() == 0
    assert page.locator("script").count() == 2


def test_ten_thousand_classes(opened):
    counts = {f"class-{n}": 2 for n in range(9_998)}
    labelled("many.csv", common=50, **counts, rare=1)
    page = opened("score", "many.csv")
    names = texts(page, ".classes tbody th")
    assert (names[0], names[-1], len(names)) == ("common", "rare", 18)
    assert "9,982 more" in page.inner_text(".skip")
    page.click(".skip button")
    assert "9,782 more" in page.inner_text(".skip")
    assert "All 10,000 classes" in page.inner_text("figcaption")


def test_ten_thousand_data_sets(opened):
    for n in range(10_000):
        labelled(f"many/set-{n}.csv", a=n % 7 + 1, b=1)
    labelled("many/set-9999.csv", a=9, b=9)
    page = opened("score", "many", "--fail-if", "n_samples > 17")
    assert Path("out.html").stat().st_size < 10_000_000
    assert texts(page, "#shown") == ["The first 25 of 10,000 data sets. Show more"]
    page.click("#attention a")
    assert page.inner_text("article:target h3").startswith("set-9999.csv")
    page.click("#shown button")
    assert len(ranking(page)) == 125
    page.fill("#filter", "set-4321")
    assert texts(page, "#rows td.name") == ["set-4321.csv"]


@pytest.mark.parametrize(("media", "width"), [("screen", 340), ("print", 700)])
def test_nothing_overflows_a_phone_or_a_sheet(media, width, opened):
    labelled(f"c/{'x' * 150}.csv", **{"y" * 300: 1, "Y" * 300: 2})
    page = opened("audit", "c", viewport={"width": width, "height": 700})
    page.emulate_media(media=media)
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_viewer_without_scripts_has_the_findings_and_the_first_rows(opened):
    page = opened("audit", "c", java_script_enabled=False)
    assert "lacks 2 classes: dog, owl" in page.inner_text("#attention")
    assert texts(page, "#rows tbody tr:first-child td")[:2] == ["pets (test)", "0.895"]


@pytest.mark.parametrize("arguments", [["absent.csv"], ["c", "--min-samples", "999"]])
def test_a_page_without_classes_opens(arguments, opened):
    page = opened("score", *arguments)
    assert (page.locator(".classes").count(), "scripts" in page.inner_text("#shown")) == (0, False)
