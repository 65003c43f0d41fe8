"""One service and one browser tab for all journeys. Each test starts with an empty store and empty browser storage."""

from urllib.parse import quote

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.service.live import run_live_service
from tests.service.servers import find_executable

TIMEOUT_MILLISECONDS = 60_000
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-back-forward-cache",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-software-rasterizer",
    "--disable-smooth-scrolling",
]
CLEAR_STORAGE_SCRIPT = """() => new Promise(resolve => {
    sessionStorage.clear();
    indexedDB.deleteDatabase("qa4ie:/").onsuccess = () => resolve();
})"""

expect.set_options(timeout=TIMEOUT_MILLISECONDS)


# Package scope, because Playwright's event loop must end before other tests start their own.
@pytest.fixture(scope="package")
def browser_tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_executable("chromium"), args=CHROMIUM_FLAGS)
        page = browser.new_page()
        page.set_default_timeout(TIMEOUT_MILLISECONDS)
        yield page


@pytest.fixture(scope="package")
def url(pipeline, tmp_path_factory):
    with run_live_service(pipeline, tmp_path_factory.mktemp("page")) as url:
        yield url


@pytest.fixture
def api(url):
    """A client of the service, which empties the store afterwards."""
    with httpx.Client(base_url=url, timeout=None) as client:
        yield client
        for path in ("corrections", "documents"):
            for item in client.get(f"/{path}", params={"limit": 1000, "order": "newest"}).json()[path]:
                client.delete(f"/{path}/{quote(item['id'], safe='')}").raise_for_status()
        for relation in client.get("/ontology/relations").json()["relations"]:
            if relation["saved"]:
                client.delete(f"/ontology/relations/{relation['id']}").raise_for_status()
        for type_ in client.get("/ontology/entity-types").json()["entity_types"]:
            client.delete(f"/ontology/entity-types/{type_['id']}").raise_for_status()


@pytest.fixture
def page(browser_tab, url, api):
    """Fails the test if a script throws or the security policy is violated, as a request to another host would."""
    errors = []

    def record_error(error):
        errors.append(error)

    def record_violation(message):
        if "Content Security Policy" in message.text:
            errors.append(message.text)

    page = browser_tab
    page.on("pageerror", record_error)
    page.on("console", record_violation)
    page.set_viewport_size({"width": 1280, "height": 720})
    page.emulate_media(color_scheme="light")
    page.goto(url)
    yield page
    page.remove_listener("pageerror", record_error)
    page.remove_listener("console", record_violation)
    page.unroute_all(behavior="ignoreErrors")
    page.goto(f"{url}/page/icon.svg")  # a document of the same origin, which closes the page's database
    page.evaluate(CLEAR_STORAGE_SCRIPT)
    assert errors == []
