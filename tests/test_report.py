import shutil
from pathlib import Path

import pytest

from cohort import UsageError

NAMES = ["<script>alert(1)</script>", "../x", r"a $\b$", "A $\\B$"]


@pytest.fixture
def hostile(cohort, cases):
    for name, case in zip(NAMES, ["remission", "one_sample", "crossing", "labels"], strict=True):
        cohort.import_(cases / f"{case}.tsv", patient=name)
    cohort.recluster()
    return cohort


def test_a_colleague_searches_sorts_and_opens_a_patient(hostile):
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    hostile.report(output="site", workers=2)
    site, problems, requests = Path("site").resolve().as_uri(), [], []
    with api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        for event in ("console", "pageerror", "dialog", "requestfailed"):
            page.on(event, lambda problem: problems.append(problem))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"{site}/index.html")
        table = page.locator("table").first

        def column(number):
            return table.locator(f"tbody tr:visible td:nth-child({number})").all_inner_texts()

        assert sorted(column(1)) == sorted(NAMES)
        table.get_by_role("button", name="samples").click()
        assert column(4) == sorted(column(4)) and column(1)[0] == "../x"
        table.get_by_role("button", name="samples").click()
        assert column(1)[-1] == "../x"
        page.get_by_role("searchbox").fill("ALERT")
        assert column(1) == NAMES[:1]
        table.get_by_role("link").click()
        assert page.inner_text("h1") == NAMES[0]
        assert page.locator("figcaption").count() == page.locator("img").count() > 3
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert problems == [] and all(url.startswith((site, "data:")) for url in requests)


def test_a_second_run_redraws_the_changed_and_drops_the_removed(hostile, write):
    before = set(Path().iterdir())
    pages = dict(hostile.report(output="site").select("patient", "page").rows())
    assert set(Path().iterdir()) - before == {Path("site")}
    assert {Path(page).parent for page in pages.values()} == {Path("site/patients")}
    assert len({page.lower() for page in pages.values()}) == 4

    Path("site/patients/mine.html").write_text("mine")
    hostile.import_(write("age.tsv", "patient age", "../x 61"))
    hostile.remove(NAMES[0])
    assert hostile.report(output="site").filter(state="drawn")["patient"].to_list() == ["../x"]
    assert not Path(pages[NAMES[0]]).exists() and "alert" not in Path("site/index.html").read_text()
    assert Path("site/patients/mine.html").read_text() == "mine"
    with pytest.raises(UsageError, match="other patients"):
        hostile.report("../x", "site")


def test_one_patients_report_has_no_other(six, run):
    six.update()
    assert run("report", "P0002", "-o", "one").status == 0
    assert [path.name for path in Path("one").iterdir()] == ["index.html"]
    page = Path("one/index.html").read_text()
    assert all(part in page for part in ("Course", "Alternative trees", "NPM1", "sum_p"))
    assert "P0001" not in page and Path("one/index.html").stat().st_mode & 0o077 == 0


def test_patients_with_no_results_have_pages_and_others_files_are_safe(cohort, write, run):
    cohort.import_(write("ages.tsv", "patient age", "a 61"), write("b.tsv", "variant S.vaf", "v 9"))
    assert cohort.report(output="site")["state"].to_list() == ["drawn", "drawn"]
    Path("index.html").write_text("mine")
    assert run("report", "-o", ".").status == 2 and Path("index.html").read_text() == "mine"
