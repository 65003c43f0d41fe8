"""What a user does on the page, and the texts that the journeys share."""

import csv
import io
import re

from playwright.sync_api import expect

CURIE = "Marie Curie was born in Warsaw."
CURIE_ROW = "Marie Curie.*place of birth.*Warsaw"
BRENNER = "Ada Brenner was born in Leeds."
BRENNER_ROW = "Ada Brenner.*place of birth.*Leeds"


def store_document(api, text, **fields):
    return api.post("/extract", json={"text": text} | fields).raise_for_status().json()


def list_triples(api, **filters):
    facts = api.get("/facts", params={"limit": 1000} | filters).raise_for_status().json()["facts"]
    return {(fact["subject"]["name"], fact["relation"]["label"], fact["object"]["name"]) for fact in facts}


def click_button(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def click_link(scope, name):
    scope.get_by_role("link", name=name, exact=True).first.click()


def open_section(page, name):
    click_link(page.get_by_role("navigation", name="Sections"), name)


def open_view(page, address):
    page.evaluate("address => { location.hash = address }", f"#/{address}")


def submit_dialog(page, button_name):
    click_button(page.get_by_role("dialog"), button_name)
    expect(page.get_by_role("dialog")).to_have_count(0)


def pick_entity(page, label, text, option):
    page.get_by_role("combobox", name=label, exact=True).fill(text)
    page.get_by_role("listbox").get_by_role("option").filter(has_text=option).first.click()


def extract_text(page, text):
    page.get_by_label("Text", exact=True).fill(text)
    click_button(page, "Find facts")


def choose_files(page, contents_by_name):
    with page.expect_file_chooser() as chooser:
        click_button(page, "Choose files")
    chooser.value.set_files([{"name": n, "mimeType": "", "buffer": content} for n, content in contents_by_name.items()])


def ask_question(page, question):
    page.get_by_label("Your own question").fill(question)
    page.keyboard.press("Enter")


def store_result(page):
    click_button(page, "Store")
    expect(page.get_by_role("button", name="Store again")).to_be_visible()


def download_file(page, format_, button_name="Download"):
    page.get_by_label("Export format").select_option(format_)
    with page.expect_download() as download:
        click_button(page, button_name)
    return download.value


def download_csv_rows(page, button_name="Download"):
    content = download_file(page, "csv", button_name).path().read_text(encoding="utf-8-sig")
    return list(csv.DictReader(io.StringIO(content)))


def locate_row(page, pattern):
    return page.locator(".fact-row").filter(has_text=re.compile(pattern))


def locate_fact(page, pattern):
    """In an entity's view."""
    return page.get_by_role("region", name="Facts").locator(".list > li").filter(has_text=re.compile(pattern))
