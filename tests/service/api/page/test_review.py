import re

from playwright.sync_api import expect

from tests.service.api.page.actions import (
    BRENNER,
    BRENNER_ROW,
    CURIE,
    click_button,
    click_link,
    list_triples,
    locate_fact,
    locate_row,
    open_section,
    open_view,
    pick_entity,
    store_document,
    submit_dialog,
)


def open_entity(page, name):
    open_view(page, f"explore?q={name}")
    click_link(page.get_by_role("region", name="Entities"), name)
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def test_queue_works_by_keyboard_alone(page, api):
    for text in (CURIE, BRENNER, "Hugo Marsh was born in York.", "Tomas Lindqvist was born in Oslo."):
        store_document(api, text)
    facts = api.get("/facts", params={"order": "uncertainty"}).json()["facts"]
    triples = [(fact["subject"]["name"], fact["relation"]["label"], fact["object"]["name"]) for fact in facts]
    page.get_by_role("link", name="Review").press("Enter")
    statuses = page.get_by_role("list", name="Queue").locator(".tag:is(.accepted, .rejected, .edited)")
    expect(page.get_by_role("list", name="Queue").locator(".statement")).to_have_text([" ".join(t) for t in triples])

    page.keyboard.type("arru")
    expect(page.get_by_text("Undone: Rejected")).to_be_visible()
    expect(statuses).to_have_text(["accepted", "rejected"])
    expect(page.locator(".current-fact .statement")).to_have_text(" ".join(triples[2]))
    assert list_triples(api, review="accepted") == {triples[0]}
    assert list_triples(api, review="rejected") == {triples[1]}

    page.keyboard.press("e")
    expect(page.get_by_role("dialog").get_by_label("Relation")).to_contain_text("residence")
    page.keyboard.press("Tab")
    page.keyboard.type("residence")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(statuses).to_have_text(["accepted", "rejected", "edited"])
    assert (triples[2][0], "residence", triples[2][2]) in list_triples(api)
    assert list_triples(api, review="rejected") == {triples[1], triples[2]}

    page.keyboard.press("u")
    expect(statuses).to_have_text(["accepted", "rejected"])
    assert list_triples(api) == set(triples) - {triples[1]}


def test_fact_is_added_with_qualifiers_and_undone_from_the_history(page, api):
    store_document(api, f"{BRENNER} {CURIE}")
    open_entity(page, "Ada Brenner")
    click_button(page, "Add a fact")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Relation").select_option(label="residence")
    pick_entity(page, "Object", "wars", "Warsaw")
    dialog.get_by_label("From").fill("2019")
    dialog.get_by_label("Until").fill("2014")
    click_button(dialog, "Save")
    expect(dialog.get_by_role("alert")).to_have_text("Period: “Until” is before “From”.")
    expect(dialog.get_by_role("button", name="Save")).to_be_focused()
    dialog.get_by_label("Until").fill("2021-05")
    submit_dialog(page, "Save")
    expect(locate_fact(page, "residence.*Warsaw")).to_contain_text("2019 – May 2021")
    expect(page.get_by_role("button", name="Add a fact")).to_be_focused()

    page.reload()
    open_section(page, "Review")
    click_link(page, "History")
    click_button(page.get_by_role("listitem").filter(has_text="residence"), "Undo")
    expect(page.get_by_text("No corrections yet")).to_be_visible()
    assert ("Ada Brenner", "residence", "Warsaw") not in list_triples(api)


def test_fact_is_rejected_in_its_document_and_restored_in_its_entity(page, api):
    store_document(api, BRENNER, id="brenner")
    open_view(page, "document?id=brenner")
    locate_row(page, BRENNER_ROW).get_by_text("place of birth").click()
    click_button(page, "Reject")
    expect(locate_row(page, BRENNER_ROW)).to_have_count(0)

    open_entity(page, "Ada Brenner")
    page.get_by_label("Filter by review").select_option("rejected")
    locate_fact(page, f"{BRENNER_ROW}.*rejected").get_by_role("button").click()
    click_button(page, "Reject")
    expect(page.get_by_text("Removed the review of")).to_be_visible()
    assert ("Ada Brenner", "place of birth", "Leeds") in list_triples(api, review="unreviewed")


def test_entities_are_merged_split_renamed_and_linked(page, api):
    store_document(api, BRENNER, metadata={"title": "First"})
    store_document(api, "Addie Marsh was born in York.", metadata={"title": "Second"})
    open_entity(page, "Ada Brenner")
    birthplaces = locate_fact(page, "place of birth")

    for should_undo in (True, False):
        click_button(page, "Merge")
        pick_entity(page, "The same entity as", "addie", "Addie Marsh")
        submit_dialog(page, "Merge")
        expect(birthplaces).to_have_count(2)
        if should_undo:
            click_button(page, "Undo")
            expect(birthplaces).to_have_count(1)

    click_button(page, "Split")
    page.get_by_role("dialog").get_by_label("Second").check()
    submit_dialog(page, "Split")
    expect(birthplaces).to_have_text([re.compile("Leeds")])

    click_button(page, "Rename or link")
    page.get_by_label("Name", exact=True).fill("A. Brenner")
    pick_entity(page, "Knowledge base entry", "Marie Curie", "Q7186")
    submit_dialog(page, "Save")
    expect(page.get_by_role("heading", level=1)).to_have_text("A. Brenner")
    expect(page.get_by_role("link", name="wikidata Q7186")).to_be_visible()
    open_view(page, "history")
    expect(page.locator(".kind")).to_have_text(["renamed", "relinked", "split", "merged"])
