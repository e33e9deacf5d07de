import os
import shutil

import pytest

import jacu

HOSTILE = "<img src=x onerror=alert(1)>\"'&{{7*7}}"


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        chromium = driver.chromium.launch(executable_path=browser, chromium_sandbox=not is_root)
        yield chromium.new_context(offline=True).new_page()
        chromium.close()


@pytest.fixture(scope="module")
def report(waveforms, phones, tmp_path_factory):
    names = list(waveforms)[:3]
    corpus = jacu.corpus_of_arrays({HOSTILE + n: waveforms[n] for n in names}, sample_rate=16_000)
    reference = {HOSTILE + n: phones[n]._replace(labels="<b>" + phones[n].labels) for n in names}
    out = tmp_path_factory.mktemp("report")
    return jacu.discover(corpus, out, jacu.Settings(20), reference=reference).path / "report.html"


def test_names_and_labels_are_escaped(report):
    text = report.read_text("utf-8")
    assert "<img src=x" not in text
    assert "&lt;b&gt;pau" in text
    assert "holds excerpts of the recordings" in text


def test_the_page_works_offline_and_plays_on_a_click(report, page):
    faults, requests = [], []
    for event in ("pageerror", "dialog", "console"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    assert page.locator(".card").count() == 20
    assert HOSTILE in page.locator("h3").first.inner_text()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    page.locator(".card button").first.click()
    page.wait_for_function("() => player.played.length > 0")
    assert not faults
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
