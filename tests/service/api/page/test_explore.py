import re

from playwright.sync_api import expect

from qa4ie.exporters.formats import ExportFormat
from tests.service.api.page.actions import (
    BRENNER,
    CURIE,
    CURIE_ROW,
    click_button,
    click_link,
    download_csv_rows,
    download_file,
    list_triples,
    locate_fact,
    locate_row,
    open_section,
    open_view,
    store_document,
    submit_dialog,
)
from tests.service.servers import wait_until

# Cytoscape.js draws on a canvas, and registers its instance on the container.
NODE_POSITION_SCRIPT = "(element, id) => element._cyreg.cy.getElementById(id).renderedPosition()"
NODE_LABELS_SCRIPT = (
    "name => document.querySelector('.graph-canvas')._cyreg?.cy.nodes().some(n => n.data('label') === name)"
)


def wait_for_node(page, name):
    wait_until(lambda: page.evaluate(NODE_LABELS_SCRIPT, name), f"the node {name}")


def test_search_leads_to_all_sources_and_an_expanding_graph(page, api):
    for day in range(1, 8):
        metadata = {"title": f"Report {day}", "url": "https://example.org/a" if day == 1 else "javascript:alert(1)"}
        store_document(api, CURIE, id=f"reports/{day}?", date=f"2020-03-0{day}", metadata=metadata)
    store_document(api, "Hugo Marsh was born in Warsaw.")
    open_section(page, "Explore")
    page.get_by_role("searchbox").fill("marie curei")
    expect(page.get_by_role("region", name="Entities").get_by_role("link")).to_have_text(["Marie Curie"])
    page.get_by_role("searchbox").fill("hugo")
    expect(page.get_by_role("region", name="Documents").locator("mark")).to_have_text(["Hugo"])
    click_link(page, "Hugo Marsh")
    page.locator(".disclosure").first.click()
    expect(page.locator(".sources a")).to_have_text(["Hugo Marsh was born in Warsaw."])

    wait_for_node(page, "Warsaw")
    canvas = page.locator(".graph-canvas")
    assert not page.evaluate(NODE_LABELS_SCRIPT, "Marie Curie")
    canvas.click(position=canvas.evaluate(NODE_POSITION_SCRIPT, "wikidata:Q270"))
    wait_for_node(page, "Marie Curie")
    page.get_by_label("Expand a node").select_option(label="Marie Curie")
    click_link(page.get_by_role("region", name="Neighbourhood"), "Marie Curie")

    fact = locate_fact(page, CURIE_ROW)
    click_button(fact, "7 sources · seen 1 Mar 2020 – 7 Mar 2020")
    click_button(fact, "Show all 7 sources")
    expect(fact.locator(".sources > li")).to_have_count(7)
    expect(fact.locator(".sources > li", has_text="Report 1")).to_contain_text("1 Mar 2020")
    expect(fact.locator("a[target]")).to_have_text(["example.org ↗"])
    click_link(fact, "Report 3")
    expect(locate_row(page, CURIE_ROW)).to_have_attribute("aria-current", "true")
    expect(page.locator("mark")).to_have_text([CURIE])


def test_entity_without_visible_facts_says_where_they_are(page, api):
    store_document(api, BRENNER)
    open_view(page, "entity?key=local:unknown&name=Ada+Brenner")
    expect(page.get_by_role("main")).to_contain_text("No stored document has this entity")
    expect(page.get_by_role("region", name="Namesakes")).to_contain_text("place of birth Leeds")
    click_link(page, "Ada Brenner")
    page.get_by_role("slider").fill("1")
    expect(page.get_by_text("No fact passes the filters")).to_be_visible()
    click_button(page, "Show hidden, less certain facts")
    expect(locate_fact(page, "place of birth.*Leeds")).to_be_visible()


def test_documents_are_exported_and_deleted_after_confirmation(page, api):
    store_document(api, CURIE, id="a/b #1")
    store_document(api, BRENNER, metadata={"title": "Brenner"})
    open_section(page, "Documents")
    links = page.get_by_role("region", name="Stored documents").get_by_role("link")
    expect(links).to_have_text(["Brenner", "a/b #1"])
    for format_ in ExportFormat:
        download = download_file(page, format_.value, "Export")
        assert download.suggested_filename == f"facts.{format_.suffix}"
        assert format_ is ExportFormat.NEO4J or b"Leeds" in download.path().read_bytes()
    assert len(download_csv_rows(page, "Export")) == len(list_triples(api))

    click_button(page, "Delete Brenner")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Delete Brenner")).to_be_focused()
    assert len(api.get("/documents").json()["documents"]) == 2
    click_button(page, "Delete Brenner")
    submit_dialog(page, "Delete")
    expect(links).to_have_text(["a/b #1"])

    links.click()
    expect(locate_row(page, CURIE_ROW)).to_be_visible()
    address = page.url
    click_button(page, "Delete")
    submit_dialog(page, "Delete")
    expect(page.get_by_text("No documents yet")).to_be_visible()
    page.goto(address)
    expect(page).to_have_title(re.compile("Document not found"))
    assert list_triples(api) == set()
