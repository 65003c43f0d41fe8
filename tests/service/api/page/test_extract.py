import json
import re

from playwright.sync_api import expect

from qa4ie.exporters.formats import ExportFormat
from tests.service.api.page.actions import (
    BRENNER,
    BRENNER_ROW,
    CURIE,
    CURIE_ROW,
    ask_question,
    choose_files,
    click_button,
    click_link,
    download_csv_rows,
    download_file,
    extract_text,
    list_triples,
    locate_row,
    open_section,
    store_result,
)

# Each emoji is one code point but two UTF-16 code units.
TEXT = f"Notes 🎉🎉 follow.\n\n{CURIE} Ada Brenner founded Norvane Robotics in 1999."


def patch_extraction(page, change_response):
    """Applies `change_response` to the next extraction, so that a test does not depend on the reader's confidences."""

    def handle_route(route):
        response = route.fetch(timeout=0).json()
        change_response(response)
        route.fulfill(json=response)

    page.route("**/extract?*", handle_route, times=1)


def test_filters_sort_and_download_need_no_new_extraction(page):
    def change_response(response):
        for triple in response["triples"]:
            is_birthplace = triple["relation"]["id"] == "P19"
            triple["confidence"] = 0.9 if is_birthplace else 0.6
            triple["qualifiers"] = {"start_time": "2014", "end_time": "2019-03"} if is_birthplace else {}

    patch_extraction(page, change_response)
    extract_text(page, TEXT)
    locate_row(page, CURIE_ROW).get_by_text("place of birth").click()
    page.route("**/extract?*", lambda route: route.abort())
    rows, relations = page.locator(".fact-row"), page.locator(".fact-row td:nth-child(2)")

    expect(page.locator("mark")).to_have_text([CURIE])
    expect(page.locator(".endpoint")).to_have_text(["Marie Curie", "Warsaw"])
    expect(locate_row(page, CURIE_ROW)).to_contain_text("2014 – Mar 2019")
    labels = relations.all_inner_texts()
    click_button(page, "Relation")
    expect(relations).to_have_text(sorted(labels))
    assert [row["relation"] for row in download_csv_rows(page)] == sorted(labels)

    for label, option in (("relation", "place of birth"), ("entity", "Warsaw"), ("type", "place")):
        page.get_by_label(f"Filter by {label}").select_option(label=option)
        expect(rows).to_have_text([re.compile(CURIE_ROW)])
        page.get_by_label(f"Filter by {label}").select_option("")
        expect(rows).to_have_count(len(labels))
    page.get_by_role("slider").fill("0.7")
    expect(rows).to_have_count(1)
    assert b"wd:Q7186 wdt:P19 wd:Q270" in download_file(page, "turtle").path().read_bytes()
    assert len(download_csv_rows(page)) == 1


def test_evidence_and_answers_stay_in_view_in_a_long_text(page):
    filler = " ".join(["It rained all day, and nobody went out of the house."] * 9)
    text = "\n\n".join([BRENNER, *[filler] * 51, CURIE])
    assert len(text.split()) > 5000

    def repeat_triples(response):
        first, last = (
            next(t for t in response["triples"] if (t["subject"]["name"], t["relation"]["id"]) == (name, "P19"))
            for name in ("Ada Brenner", "Marie Curie")
        )
        response["triples"] = [first | {"confidence": 0.99}] * 149 + [last | {"confidence": 0.9}]

    patch_extraction(page, repeat_triples)
    extract_text(page, text)
    expect(page.locator(".fact-row")).to_have_count(100)
    click_button(page, "Show more")
    page.get_by_role("slider").fill("0.5")
    expect(page.locator(".fact-row")).to_have_count(150)

    for size in ({"width": 1280, "height": 720}, {"width": 360, "height": 700}):
        page.set_viewport_size(size)
        page.locator(".fact-row").nth(148).locator("td").nth(1).click()
        expect(page.locator("mark", has_text=BRENNER)).to_be_in_viewport(ratio=0.99)
        page.keyboard.press("ArrowDown")
        expect(locate_row(page, CURIE_ROW)).to_be_focused()
        expect(page.locator("mark", has_text=CURIE)).to_be_in_viewport(ratio=0.99)

    ask_question(page, "Where was Brenner born?")
    expect(locate_row(page, "Where was … born.*Leeds")).to_be_in_viewport()
    expect(page.locator("mark", has_text=BRENNER)).to_be_in_viewport()


def test_answers_accumulate_and_accept_short_names(page):
    extract_text(page, f"{TEXT} {BRENNER}")
    ask_question(page, "Where was she born?")
    expect(page.get_by_role("alert")).to_contain_text("Name an entity of the text")
    expect(page.get_by_label("Your own question")).to_have_value("Where was she born?")

    for question in ("Where was marie curie born?", "Where was Ada Brenner born?", "Who founded Norvane?"):
        ask_question(page, question)
        expect(page.locator(".group-row").first).to_contain_text(question)
    page.reload()

    answers = ("Norvane Robotics.*Who founded ….*Ada Brenner.*~", "Ada.*Where was ….*Leeds", "Marie.*Where.*Warsaw")
    for answer in answers:
        expect(locate_row(page, answer)).to_have_count(1)
    lines = download_file(page, "jsonl").path().read_text().splitlines()
    assert sum(json.loads(line).get("calibrated") is False for line in lines) >= len(answers)


def test_store_saves_the_displayed_text_and_states_the_differences(page, api):
    extract_text(page, CURIE)
    ask_question(page, "Where was Marie Curie born?")
    page.get_by_role("slider").fill("1")
    click_link(page, "Edit text")
    page.get_by_label("Text", exact=True).fill(BRENNER)
    page.go_back()

    note = page.locator(".storage-note")
    expect(note).to_contain_text(re.compile(r"including \d+ that the filters hide"))
    expect(note).to_contain_text("Answers to a question are stored only if you save it")
    expect(note).to_contain_text("Your edits to the text are not extracted yet")
    assert api.get("/documents").json()["documents"] == []

    pending_routes = []
    page.route("**/extract?*store=true*", lambda route: pending_routes.append(route))
    click_button(page, "Store")
    assert download_file(page, "csv").suggested_filename == f"facts.{ExportFormat.CSV.suffix}"
    pending_routes[0].continue_()
    expect(note).to_contain_text("Stored:")
    assert [document["preview"] for document in api.get("/documents").json()["documents"]] == [CURIE]

    click_link(page, "Edit text")
    expect(page.get_by_label("Text", exact=True)).to_have_value(BRENNER)
    click_button(page, "Find facts")
    expect(locate_row(page, BRENNER_ROW)).to_be_visible()


def test_text_and_results_survive_navigation_reload_and_failure(page):
    page.get_by_label("Text", exact=True).fill(CURIE)
    page.reload()
    expect(page.get_by_label("Text", exact=True)).to_have_value(CURIE)

    page.route("**/extract?*", lambda route: route.abort(), times=1)
    click_button(page, "Find facts")
    expect(page.get_by_role("alert")).to_contain_text("The service does not respond")
    click_button(page, "Try again")
    page.get_by_label("Filter by entity").select_option(label="Warsaw")
    page.go_back()
    expect(page.get_by_label("Text", exact=True)).to_have_value(CURIE)
    page.go_forward()
    open_section(page, "Documents")
    page.reload()
    open_section(page, "Extract")
    expect(locate_row(page, CURIE_ROW)).to_be_visible()
    expect(page.get_by_label("Filter by entity")).to_have_value("wikidata:Q270")

    click_button(page, "Remove")
    click_button(page.get_by_role("dialog"), "Remove")
    expect(page.get_by_role("heading", name="Extract facts")).to_be_visible()
    page.reload()
    expect(page.get_by_role("complementary")).to_contain_text("until you remove them")


def test_several_files_report_progress_and_fail_separately(page, api):
    pending_routes = []
    page.route("**/extract?*", lambda route: pending_routes.append(route), times=1)
    files = {
        "curie.txt": CURIE.encode(),
        "rows.csv": f"ref,body\n1,Hugo Marsh was born in York.\n2,{BRENNER}\n".encode(),
        "old.txt": "René Marsh was born in Orléans.".encode("cp1252"),
    }
    choose_files(page, files)
    workspace = page.get_by_role("complementary")
    expect(workspace).to_contain_text("0 of 3 done")
    pending_routes[0].continue_()
    expect(workspace.get_by_text("Failed")).to_have_count(2)

    for name, label, value in (("old.txt", "Encoding", "windows-1252"), ("rows.csv", "Text column", "body")):
        workspace.get_by_role("link", name=name).click()
        expect(page.get_by_role("alert")).to_contain_text(f"under “{label}”")
        expect(page.get_by_role("alert")).not_to_contain_text(re.compile("--|query"))
        page.get_by_label(label).fill(value)
        page.keyboard.press("Enter")
        expect(page.locator(".fact-row").first).to_be_visible()
    page.get_by_label("Row", exact=True).select_option(index=1)
    expect(locate_row(page, BRENNER_ROW)).to_be_visible()

    page.reload()
    click_button(page, "Store all")
    click_button(page.get_by_role("dialog"), "Store")
    expect(workspace.get_by_text("Stored", exact=True)).to_have_count(3)
    subjects = {subject for subject, _, _ in list_triples(api, relation="P19")}
    assert subjects == {"Marie Curie", "Hugo Marsh", "Ada Brenner", "René Marsh"}


def test_markup_in_a_dropped_file_stays_text_in_every_view(page):
    markup = '<img src=x onerror="document.title=1"><b>bold'
    text = f"Hugo Marsh was born in Leeds, says {markup}</b><script>document.title=1</script>."
    script = "([name, text]) => { const d = new DataTransfer(); d.items.add(new File([text], name)); return d }"
    page.dispatch_event("form", "drop", {"dataTransfer": page.evaluate_handle(script, [f"{markup}.txt", text])})
    injected_elements = page.locator("main :is(img, script, b)")

    expect(page.get_by_label("Document text")).to_have_text(text)
    store_result(page)
    expect(injected_elements).to_have_count(0)
    click_link(page, "Hugo Marsh")
    page.locator(".disclosure").first.click()
    expect(page.locator(".sources blockquote").first).to_contain_text(markup)
    expect(injected_elements).to_have_count(0)
    click_link(page, f"{markup}.txt")
    expect(page.get_by_label("Document text")).to_have_text(text)
    expect(injected_elements).to_have_count(0)
