import pytest

from tests.service.converters import article

FILES = "article.txt", "windows.txt", "unicode.txt", "article.md", "article.html", "article.docx", "article.pdf"


def get_confidences(response):
    return {
        (t["subject"]["name"], t["relation"]["id"], t["object"]["name"]): t["confidence"] for t in response["triples"]
    }


@pytest.mark.parametrize("name", FILES[3:])
def test_all_formats_produce_the_same_blocks(fixture_directory, read_blocks, name):
    assert read_blocks((fixture_directory / name).read_bytes(), name) == article.BLOCKS


@pytest.mark.parametrize("name", FILES)
def test_all_formats_produce_the_same_facts(fixture_directory, client, extract, name):
    response = client.post(
        "/extract?store=false", files={"file": (name, (fixture_directory / name).read_bytes())}
    ).json()

    assert get_confidences(response) == get_confidences(extract(article.TEXT))
    assert ("P19", "Warsaw") in {fact[1:] for fact in get_confidences(response)}
    for passage in (passage for triple in response["triples"] for passage in triple["evidence"]):
        assert response["text"][passage["start"] : passage["end"]] == passage["text"]
        assert passage.get("page") == (1 if name.endswith(".pdf") else None)


@pytest.mark.parametrize(
    ("name", "media_type"),
    [
        ("windows.txt", "text/plain"),
        ("article.md", "text/markdown"),
        ("article.html", "text/html; charset=UTF-8"),
        ("article.html", "application/octet-stream"),
        ("article.docx", "application/octet-stream"),
        ("article.pdf", "application/pdf"),
    ],
)
def test_raw_body_and_multipart_upload_are_equivalent(fixture_directory, client, name, media_type):
    content = (fixture_directory / name).read_bytes()
    raw = client.post("/extract?store=false", content=content, headers={"Content-Type": media_type})

    assert raw.status_code == 200
    assert raw.json() == client.post("/extract?store=false", files={"file": (name, content)}).json()
