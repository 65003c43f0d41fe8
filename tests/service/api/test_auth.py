import sys

import pytest

from qa4ie.cli import main
from tests.service.servers import find_free_port

KEY = "a-key-for-tests"
DOCUMENT = {"text": "Marie Curie was born in Warsaw."}


def test_api_key_is_required_except_on_public_paths(start_service):
    api = start_service(api_key=KEY)
    routes = [
        (method, path) for path, methods in api.get("/openapi.json").json()["paths"].items() for method in methods
    ]
    for headers in {}, {"Authorization": "Bearer wrong"}, {"Authorization": KEY}, {"Authorization": b"Bearer \xff"}:
        public_paths = {
            path for method, path in routes if api.request(method, path, headers=headers).status_code != 401
        }
        assert public_paths == {"/health", "/ready"}
    assert api.get("/info").headers["www-authenticate"] == "Bearer"
    assert api.get("/docs").status_code == 200
    response = api.get("/info", headers={"Authorization": f"bearer {KEY}", "Host": "facts.example"})
    assert response.status_code == 200 and KEY not in response.text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "facts.example", "Origin": "https://facts.example"}, 200),
        ({"Origin": "http://localhost:81", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_cross_site_requests_are_rejected_without_an_api_key(start_service, headers, status):
    api = start_service(allowed_hosts="Facts.example, more.example")
    assert api.post("/extract", json=DOCUMENT, headers=headers).status_code == status
    assert api.get("/documents", headers=headers).status_code == status
    assert len(api.get("/documents").json()["documents"]) == (status == 200)


@pytest.mark.parametrize(
    ("arguments", "setting", "value", "expected_message"),
    [
        (["serve", "--host", "0.0.0.0"], "API_KEY", "", "set QA4IE_API_KEY"),
        (["serve"], "API_KEY", "a secret", "QA4IE_API_KEY: the key must be ASCII"),
        (["serve"], "DEVICE", "tpu", "QA4IE_DEVICE"),
        (["serve"], "DEVICE", "cuda", "no GPU"),
        (["serve"], "QUEUE_TOKENS", "0", "QA4IE_QUEUE_TOKENS"),
        (["serve"], "ROOT_PATH", "facts", "QA4IE_ROOT_PATH: the path must begin with a slash"),
        (["serve"], "REDIS_URL", "http://:secret@127.0.0.1", "QA4IE_REDIS_URL must be"),
        (["serve"], "DATABASE_URL", "mysql://me:secret@127.0.0.1/db", "QA4IE_DATABASE_URL must be"),
        (["serve"], "DATABASE_URL", "postgresql://me:secret@127.0.0.1:{port}/db", "Cannot open the database"),
    ],
)
def test_invalid_setting_aborts_startup_without_leaking_secrets(
    monkeypatch, capsys, arguments, setting, value, expected_message
):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("uvicorn.run", lambda *_, **__: pytest.fail("The server started"))
    monkeypatch.setenv(f"QA4IE_{setting}", value.format(port=find_free_port()))
    monkeypatch.setattr(sys, "argv", ["qa4ie", *arguments])
    with pytest.raises(SystemExit, match="2"):
        main()
    message = capsys.readouterr().err
    assert expected_message in message and "secret" not in message
