"""`qa4ie extract`, `relations` and `export`."""

import gzip
import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest

from qa4ie.cli import main
from qa4ie.pipeline.parallel import ParallelPipeline
from tests.service.live import run_live_service

CURIE, BRENNER = "Marie Curie was born in Warsaw.", "Ada Brenner was born in Leeds."
QA4IE = sys.executable, "-c", "from qa4ie.cli import main; main()"


@pytest.fixture
def qa4ie(pipeline, tmp_path, monkeypatch, capfd):
    """Runs the command in this process, in an empty directory, with the preloaded pipeline."""
    monkeypatch.setenv("QA4IE_DATA_DIR", str(tmp_path / ".data"))
    monkeypatch.setattr(ParallelPipeline, "load", lambda _: pipeline)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["qa4ie", *arguments])
        with pytest.raises(SystemExit) as exit_:
            main()
        out, err = capfd.readouterr()
        responses = [json.loads(line) for line in out.splitlines() if line.startswith("{")]
        return SimpleNamespace(code=exit_.value.code, out=out, err=err, responses=responses)

    return run


@pytest.fixture(scope="module")
def remote_command(pipeline, tmp_path_factory):
    with run_live_service(pipeline, tmp_path_factory.mktemp("remote")) as url:
        yield *QA4IE, "extract", "--no-store", "--url", url


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(exist_ok=True, parents=True)
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)


def write_large_row_file(directory):
    write_files(
        directory, {"many.jsonl": "".join(json.dumps({"text": f"{CURIE} {index}."}) + "\n" for index in range(5000))}
    )
    return directory / "many.jsonl"


def test_directory_extraction_continues_after_an_unreadable_file(qa4ie, tmp_path):
    rows = gzip.compress(json.dumps({"id": 7, "text": BRENNER}).encode())
    skipped_files = dict.fromkeys([".hidden.txt", "~$lock.docx", "b_files/ad.html", "logo.png"], "x")
    files = {"a.txt": CURIE, "b.html": f"<p>{BRENNER}", "bad.pdf": "x", "old.doc": "x", "sub/c.jsonl.gz": rows}
    write_files(tmp_path / "in", files | skipped_files)

    run = qa4ie("extract", "in")

    assert run.code == 1
    assert [response["id"] for response in run.responses] == [
        f"{tmp_path.resolve()}/in/{name}" for name in ("a.txt", "b.html", "sub/c.jsonl.gz#7")
    ]
    assert [line.split(": ")[0] for line in run.err.splitlines()] == ["in", "in/bad.pdf", "in/old.doc"]
    assert {response["stored"] for response in qa4ie("extract", "in").responses} == {"unchanged"}


def test_file_response_equals_the_http_upload_response(qa4ie, tmp_path, client):
    content = f"Ref;Body;Desk\r\n1;{CURIE};Zoë\r\n".encode("cp1252")
    write_files(tmp_path, {"a.csv": content})
    options = {"text_column": "body", "id_column": "ref", "metadata_column": "Desk", "encoding": "cp1252"}
    options |= {"collection": "c", "metadata": '{"a": 1}', "threshold": "0.1"}

    run = qa4ie(
        "extract", "a.csv", "--no-store", *(f"--{name.replace('_', '-')}={value}" for name, value in options.items())
    )

    uploaded = client.post("/extract", params=options | {"store": False}, files={"file": ("a.csv", content)})
    assert (run.code, run.responses) == (0, uploaded.json()["results"])
    assert run.responses[0]["metadata"] == {"a": 1, "Desk": "Zoë", "id": "1"}


def test_relation_option_accepts_the_same_id_list_as_the_query_string(qa4ie, tmp_path, client):
    write_files(tmp_path, {"a.txt": CURIE})

    run = qa4ie("extract", "a.txt", "--no-store", "--relation", "P19,P20")

    uploaded = client.post("/extract", params={"relations": "P19,P20"}, json={"text": CURIE, "store": False})
    assert run.responses[0]["triples"] == uploaded.json()["triples"] != []


def test_duplicate_row_id_with_different_text_fails_the_second_row(qa4ie, tmp_path):
    write_files(tmp_path, {"a.csv": f"id,text\n1,{CURIE}", "b.csv": f"id,text\n1,{BRENNER}"})

    assert qa4ie("extract", "a.csv", "b.csv").code == 0
    run = qa4ie("extract", "a.csv", "b.csv", "--collection", "news")
    assert (run.code, len(run.responses)) == (1, 1)
    assert run.err == "b.csv:2: An earlier row has the id '1' and a different text.\n"


def test_extracted_facts_are_available_to_relations_and_export(qa4ie, tmp_path):
    write_files(tmp_path, {"a.txt": CURIE, "b.txt": BRENNER})
    triple = "wd:Q7186 wdt:P19 wd:Q270 ."

    assert triple in qa4ie("extract", "a.txt", "--no-store", "--format", "turtle").out
    assert "No stored fact" in qa4ie("export").err
    assert qa4ie("extract", "a.txt", "b.txt", "-o", "responses.jsonl").out == ""
    assert [json.loads(line)["text"] for line in (tmp_path / "responses.jsonl").read_text().splitlines()] == [
        CURIE,
        BRENNER,
    ]
    [result] = qa4ie("relations", "marie curie", "--relation", "P19").responses
    assert [fact["object"]["name"] for fact in result["facts"]] == ["Warsaw"]
    assert qa4ie("export", "--entity", "Q7186", "-o", "facts.ttl").code == 0
    assert triple in (tmp_path / "facts.ttl").read_text()
    assert "Brenner" not in (tmp_path / "facts.ttl").read_text()


def test_run_without_results_preserves_the_existing_output_file(qa4ie, tmp_path):
    write_files(tmp_path, {"bad.pdf": "x", "facts.csv": "old"})

    assert qa4ie("extract", "bad.pdf", "-o", "facts.csv").code == 1
    assert (tmp_path / "facts.csv").read_text() == "old"


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("extract missing.txt", "No such file"),
        ("extract a.txt --relation spuose", "Did you mean 'spouse'"),
        ("extract a.txt --metadata {", "not valid JSON"),
        ("extract a.txt --format xml", "not one of"),
        ("extract a.txt -o a.txt", "is also an input"),
        ("export -o facts.xlsx", "--format"),
        ("export -o missing/facts.csv", "directory does not exist"),
        ("relations Zzyzx", "Unknown entity 'Zzyzx'"),
    ],
)
def test_user_error_prints_a_message_and_exits_with_2(qa4ie, tmp_path, arguments, expected_message):
    write_files(tmp_path, {"a.txt": CURIE})

    run = qa4ie(*arguments.split())

    assert (run.code, run.out) == (2, "")
    assert expected_message in run.err


def test_help_has_examples_and_imports_no_heavy_library():
    script = """
import sys
from qa4ie.cli import app
app(["--help"], standalone_mode=False)
for command in ("extract", "relations", "export", "train", "evaluate", "serve", "kb", "benchmark"):
    app([command, "--help"], standalone_mode=False)
assert not {"torch", "numpy", "spacy", "sqlalchemy", "fastapi", "pypdfium2", "docx", "selectolax"} & set(sys.modules)
"""
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout

    assert all(f"qa4ie {example}" in out for example in ("extract report.pdf", "export -o", "relations Q270"))


@pytest.mark.parametrize("content", [CURIE, f"<!doctype html><p>{CURIE}", json.dumps({"text": CURIE})])
def test_standard_input_format_is_detected_from_content(remote_command, extract, content):
    run = subprocess.run([*remote_command, "-"], input=content.encode(), capture_output=True)

    assert (run.returncode, run.stderr) == (0, b"")
    assert json.loads(run.stdout) == extract(CURIE) | {"text": CURIE}


def test_terminal_output_has_a_table_and_progress_bar_and_escapes_control_characters(remote_command, tmp_path):
    write_files(tmp_path, {"a\x1b[31;1m.txt": CURIE})
    master_fd, slave_fd = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    terminal_output = b""
    with subprocess.Popen([*remote_command, tmp_path], stdout=slave_fd, stderr=slave_fd, env=environment) as process:
        os.close(slave_fd)
        with open(master_fd, "rb", buffering=0) as terminal, suppress(OSError):  # noqa: PTH123
            while chunk := terminal.read(4096):
                terminal_output += chunk

    assert process.returncode == 0
    assert all(
        part in terminal_output for part in (b"Warsaw (Q270)", b"100%", b"a second", b"left", rb"a\x1b[31;1m.txt")
    )


@pytest.mark.parametrize(("stop", "code"), [("close", 141), ("interrupt", 130)])
def test_broken_pipe_or_sigint_exits_without_a_traceback(remote_command, tmp_path, stop, code):
    def restore_default_sigint():  # a background test run ignores SIGINT, and the child would inherit that
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [*remote_command, write_large_row_file(tmp_path)], preexec_fn=restore_default_sigint, **pipes
    ) as process:
        assert json.loads(process.stdout.readline())["triples"]
        if stop == "close":
            process.stdout.close()
        else:
            process.send_signal(signal.SIGINT)

        assert (process.stderr.read(), process.wait()) == (b"", code)
