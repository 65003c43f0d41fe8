from playwright.sync_api import expect

from tests.service.api.page.actions import (
    CURIE,
    ask_question,
    click_button,
    click_link,
    extract_text,
    list_triples,
    locate_row,
    open_section,
    store_result,
    submit_dialog,
)
from tests.service.live import run_live_service
from tests.service.pipeline.scripted import ScriptedAnswer, ScriptedReader


def test_question_is_tried_saved_stored_edited_and_deleted(page, api):
    extract_text(page, CURIE)
    ask_question(page, "Where was Marie Curie born?")
    click_link(page, "Save as relation")
    expect(page.get_by_label("Question")).to_have_value("Where was {subject} born?")
    expect(page.get_by_label("Text to try it on")).to_have_value(CURIE)
    click_button(page, "Try it")
    expect(page.get_by_role("region", name="Trial").get_by_role("listitem").first).to_contain_text("Warsaw")
    assert api.get("/documents").json()["documents"] == []

    page.get_by_label("Name", exact=True).fill("spouse")
    click_button(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("already names the relation")
    page.get_by_label("Name", exact=True).fill("native town")
    page.reload()
    click_button(page, "Save")
    saved = page.get_by_role("region", name="Saved relations")
    expect(saved).to_contain_text("Where was {subject} born?")

    open_section(page, "Extract")
    store_result(page)
    expect(locate_row(page, "Marie Curie.*native town.*Warsaw")).to_be_visible()
    assert ("Marie Curie", "native town", "Warsaw") in list_triples(api)

    open_section(page, "Schema")
    click_link(saved, "Edit native town")
    expect(page.get_by_label("Name", exact=True)).to_have_value("native town")
    page.get_by_label("Name", exact=True).fill("home town")
    click_button(page, "Save")
    click_button(saved, "Delete home town")
    click_button(page.get_by_role("dialog"), "Delete")
    page.get_by_label("Delete its stored facts too").check()
    submit_dialog(page, "Delete")
    expect(saved).to_contain_text("No saved relations")
    assert not any("town" in relation for _, relation, _ in list_triples(api))


def test_entity_type_is_tried_saved_applied_and_deleted(page, pipeline, tmp_path):
    text = "Norvane has made metformin since 2014 in Bergen."
    answers = [
        ScriptedAnswer("Norvane", "P1056", "metformin", qualifiers={"start_time": "2014"}),
        ScriptedAnswer("Norvane", "P159", "Bergen", inferred=True),
    ]
    reader = ScriptedReader(pipeline.reader, {"Norvane": "ORG", "Bergen": "LOC"}, answers, {"drug": ["metformin"]})
    with run_live_service(reader.create_pipeline(pipeline.linker), tmp_path) as url:
        page.goto(f"{url}/#/schema?tab=types")
        page.get_by_label("Name", exact=True).fill("drug")
        page.get_by_label("Text to try it on").fill(text)
        click_button(page, "Try it")
        expect(page.get_by_role("region", name="Trial").locator(".entity-name")).to_have_text(["metformin"])
        click_button(page, "Save")
        expect(page.get_by_role("region", name="Saved entity types")).to_contain_text("id drug")

        open_section(page, "Extract")
        extract_text(page, text)
        expect(page.locator(".fact-row")).to_have_count(1)
        page.get_by_label("Inferred facts").check()
        expect(locate_row(page, "Norvane.*Bergen.*inferred")).to_be_visible()
        page.get_by_label("Filter by type").select_option("drug")
        expect(page.locator(".fact-row")).to_contain_text(["from 2014"])
        expect(page.locator(".fact-row")).to_have_count(1)

        open_section(page, "Schema")
        click_button(page, "Delete drug")
        submit_dialog(page, "Delete")
        expect(page.get_by_text("No saved entity types")).to_be_visible()
