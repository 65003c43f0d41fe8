"""The main journey in Firefox. It uses Selenium, because Playwright cannot drive the distribution's Firefox ESR."""

import sys
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from tests.service.api.page.actions import CURIE, list_triples
from tests.service.servers import find_executable

TIMEOUT_SECONDS = 60


@pytest.fixture
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = find_executable("firefox-esr")
    for argument in ("--headless", "--width=1280", "--height=800"):
        options.add_argument(argument)
    # With an explicit path, Selenium downloads no driver.
    service = webdriver.FirefoxService(find_executable("geckodriver", str(Path(sys.executable).parent)))
    with webdriver.Firefox(options, service) as driver:
        yield driver


def test_main_journey(firefox, url, api):
    ignored_errors = NoSuchElementException, StaleElementReferenceException
    wait = WebDriverWait(firefox, TIMEOUT_SECONDS, poll_frequency=0.1, ignored_exceptions=ignored_errors)

    def find_element(xpath):
        return wait.until(lambda _: firefox.find_element(By.XPATH, xpath), xpath)

    def click_element(xpath):
        wait.until(lambda _: firefox.find_element(By.XPATH, xpath).click() or True, xpath)

    def find_field(label):
        return find_element(f"//*[@id=//label[.='{label}']/@for]")

    firefox.get(url)
    find_field("Title").send_keys("Curie notes")
    find_field("Text").send_keys(CURIE)
    click_element("//button[.='Find facts']")
    click_element("//td[.='place of birth']")
    assert find_element("//mark").text == CURIE
    find_field("Your own question").send_keys("Where was Curie born?", Keys.ENTER)
    find_element("//td[.='Where was … born?']")
    firefox.refresh()
    click_element("//button[.='Store']")
    find_element("//button[.='Store again']")

    click_element("//nav/a[.='Explore']")
    find_field("Search entities and documents").send_keys("curie")
    find_element("//blockquote/mark[.='Curie']")
    click_element("//a[.='Marie Curie']")
    find_element("//canvas")
    click_element("//li[contains(., 'place of birth')]//button")
    find_element("//ul[@class='sources']//a[.='Curie notes']")

    click_element("//nav/a[.='Review']")
    find_element("//ol[@aria-label='Queue']")
    find_element("//option[@value='P19']")
    Select(find_field("Filter by relation")).select_by_value("P19")
    find_element("//h2[.='Fact 1 of 1']")
    find_element("//ol[@aria-label='Queue'][contains(., 'place of birth')]").send_keys("a")
    find_element("//span[.='All reviewed']")
    assert list_triples(api, review="accepted") == {("Marie Curie", "place of birth", "Warsaw")}

    click_element("//nav/a[.='Documents']")
    click_element("//button[@aria-label='Delete Curie notes']")
    click_element("//dialog//button[.='Delete']")
    find_element("//strong[.='No documents yet']")
