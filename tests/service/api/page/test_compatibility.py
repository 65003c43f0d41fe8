"""The main journey, screen sizes, colour schemes, assistive technology and deployments."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.service.api.page.actions import (
    BRENNER,
    CURIE,
    CURIE_ROW,
    ask_question,
    click_button,
    click_link,
    download_csv_rows,
    extract_text,
    list_triples,
    locate_fact,
    locate_row,
    open_section,
    open_view,
    store_document,
    store_result,
    submit_dialog,
)
from tests.service.live import run_live_service

MIN_TOUCH_TARGET_PIXELS = 44
SMALL_CONTROLS_SCRIPT = """minimum => [...document.querySelectorAll('button, .button, select, nav a, .checkbox')]
    .filter(element => element.checkVisibility() && element.offsetHeight < minimum).map(element => element.outerHTML)"""


def test_main_journey(page, api):
    page.get_by_label("Title").fill("Curie notes")
    extract_text(page, CURIE)
    locate_row(page, CURIE_ROW).get_by_text("place of birth").click()
    expect(page.locator("mark")).to_have_text([CURIE])
    page.reload()
    store_result(page)

    open_section(page, "Explore")
    page.get_by_role("searchbox").fill("curie")
    click_link(page, "Marie Curie")
    expect(page.locator(".graph-canvas canvas").first).to_be_visible()
    locate_fact(page, CURIE_ROW).get_by_role("button").click()
    expect(page.locator(".sources")).to_contain_text("Curie notes")

    open_section(page, "Review")
    page.get_by_label("Filter by relation").select_option("P19")
    expect(page.get_by_role("heading", name="Fact 1 of 1")).to_be_visible()
    page.get_by_role("list", name="Queue").press("a")
    expect(page.get_by_text("All reviewed")).to_be_visible()
    assert list_triples(api, review="accepted") == {("Marie Curie", "place of birth", "Warsaw")}

    open_section(page, "Documents")
    click_button(page, "Delete Curie notes")
    submit_dialog(page, "Delete")
    expect(page.get_by_text("No documents yet")).to_be_visible()


@pytest.mark.parametrize(("color_scheme", "width"), [("light", 1280), ("dark", 360)])
def test_every_view_passes_axe_and_fits_the_screen(page, api, color_scheme, width):
    page.emulate_media(color_scheme=color_scheme)
    page.set_viewport_size({"width": width, "height": 720})
    page.evaluate(Axe().axe_script)

    def check_view(ready_selector):
        expect(page.locator(ready_selector).first).to_be_visible()
        expect(page.locator(".loading")).to_have_count(0)
        violations = page.evaluate("axe.run({resultTypes: ['violations']}).then(results => results.violations)")
        assert [(violation["id"], node["html"]) for violation in violations for node in violation["nodes"]] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert width > 400 or page.evaluate(SMALL_CONTROLS_SCRIPT, MIN_TOUCH_TARGET_PIXELS) == []

    check_view(".composer")
    extract_text(page, f"{CURIE} {BRENNER}")
    ask_question(page, "Where was Marie Curie born?")
    check_view(".group-row")
    open_view(page, "review")
    check_view(".empty-state")

    store_document(api, f"{CURIE} {BRENNER}", id="Names" * 30, date="2020")
    open_view(page, "explore?q=curie")
    check_view("blockquote")
    click_link(page, "Marie Curie")
    page.locator(".disclosure").first.click()
    click_button(page, "Accept")
    check_view(".tag.accepted")
    click_button(page, "Edit")
    page.get_by_role("combobox", name="Subject").fill("ada")
    check_view("[role=option]")
    page.keyboard.press("Escape")
    page.locator(".sources a").first.click()
    check_view(".action-row")
    for address, selector in (
        ("review", ".commands"),
        ("history", ".kind"),
        ("schema", "fieldset"),
        ("documents", ".document-label"),
    ):
        open_view(page, address)
        check_view(selector)


def test_page_works_with_an_api_key_and_a_root_path(page, pipeline, tmp_path):
    key = "a-key-that-is-long-enough"
    with run_live_service(pipeline, tmp_path, api_key=key, root_path="/facts") as url:
        paths = []

        def record_path(request):
            paths.append(request.url.removeprefix(url))

        page.on("request", record_path)
        page.goto(f"{url}/facts/")
        for entered_key, expected_note in (("wrong", "until you close this tab"), (key, "refused")):
            expect(page.get_by_role("dialog")).to_contain_text(expected_note)
            page.get_by_label("API key", exact=True).fill(entered_key)
            page.keyboard.press("Enter")
        extract_text(page, CURIE)
        assert "Warsaw" in [row["object"] for row in download_csv_rows(page)]

        click_link(page, "API")
        expect(page.get_by_text("/extract/batch").first).to_be_visible()
        page.remove_listener("request", record_path)

    assert [path for path in paths if path.startswith("/") and (key in path or not path.startswith("/facts/"))] == []


def test_only_listed_files_are_served_under_a_strict_policy(api):
    policy = api.get("/").headers["content-security-policy"]
    assert re.fullmatch(r"default-src 'self'; script-src 'self' 'sha256-\S+'; .*", policy)
    assert "unsafe" not in policy
    assert api.get("/page/vendor/preact/preact.mjs").headers["content-type"].startswith("text/javascript")
    assert api.get("/page/..%2Froutes%2Fpage.py").status_code == 404
    assert api.get("/page/vendor").status_code == 404


def test_unchanged_files_are_not_sent_again(api):
    etag = api.get("/page/main.js").headers["etag"]
    assert api.get("/page/main.js", headers={"If-None-Match": etag}).status_code == 304
    assert api.get("/page/main.js", headers={"If-None-Match": '"other"'}).status_code == 200
