import json
import os
import re
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import ollama_server
import pytest
from ollama_server import scripted

from vibdoc.agent.ollama import CONTEXT_TOKENS, PROMPT_BYTES, Llm, LlmError, local_models, server_url
from vibdoc.agent.prompts import sentence_pattern
from vibdoc.agent.verification.saved import verify_report

real_server = pytest.mark.xdist_group("ollama")
ANY = {"type": "object", "properties": {"a": {"type": "boolean"}}, "required": ["a"]}


@pytest.mark.parametrize(
    ("value", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("[::]", "http://127.0.0.1:11434"),
        ("::", "http://127.0.0.1:11434"),
        (' "0.0.0.0:9000" ', "http://127.0.0.1:9000"),
        ("' [::]:9000 '", "http://127.0.0.1:9000"),
        (":9000", "http://127.0.0.1:9000"),
        ("::1", "http://[::1]:11434"),
        ("HTTP://LocalHost:9000/ollama/", "http://localhost:9000/ollama"),
        ("https://127.0.0.2", "https://127.0.0.2:443"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, value, url):
    monkeypatch.setenv("OLLAMA_HOST", value)
    assert server_url() == url


@pytest.mark.parametrize("value", ["gpu.invalid", '"192.0.2.7:11434"', "localhost@gpu.invalid", "[2001:db8::1]"])
def test_another_computer_has_to_be_given_by_flag(monkeypatch, value):
    monkeypatch.setenv("OLLAMA_HOST", value)
    with pytest.raises(LlmError, match="--llm-host"):
        server_url()
    assert server_url(value).endswith(":11434")


@pytest.mark.parametrize("value", ["localhost:port", "[::1", "ftp://localhost", "localhost:99999"])
def test_what_is_no_address_is_named(value):
    with pytest.raises(LlmError, match="is no address"):
        server_url(value)


@pytest.mark.parametrize("name", ["big:120b-Cloud", "big:cloud", "Alias", "library/alias:latest"])
def test_a_forwarded_model_is_sent_nothing(name):
    models = [{"name": "alias:latest", "remote_host": "https://cloud.invalid"}, {"name": "pointcloud:1b"}]
    with scripted(models=models) as (llm, requests):
        with pytest.raises(LlmError, match="forwards"):
            replace(llm, name=name).ask("", "findings", schema=ANY)
        assert not requests and local_models(llm.host) == ["pointcloud:1b"]


def test_an_answer_that_was_cut_off_keeps_its_whole_sentences():
    cut = '{"sentences": ["It is worn.", "Do not'
    with scripted(cut, "<think>Let me see", done_reason="length") as (llm, _):
        assert llm.ask("", "", schema=ANY) == {"sentences": ["It is worn."]}
        with pytest.raises(LlmError, match="used all its 1024 tokens"):
            llm.ask("", "", schema=ANY)
    with scripted(cut) as (llm, _):
        assert llm.ask("", "", schema=ANY) == {}


def test_requests_are_bounded_and_counted_and_reasoning_is_dropped():
    with scripted('<think>{hm}</think>{"a": true}', "[1]", "no JSON") as (llm, requests):
        assert [llm.ask("", "", schema=ANY) for _ in range(3)] == [{"a": True}, {}, {}]
        assert llm.unavailable() is None and llm.calls == 3
    first = requests[0]
    assert (first["model"], first["options"]["temperature"]) == ("deepseek-r1:8b", 0.3)
    assert first["options"]["num_ctx"] == CONTEXT_TOKENS and first["format"] == ANY and not first.get("tools")


def test_a_slow_server_and_an_overlong_prompt():
    with scripted(2) as (llm, requests):
        with pytest.raises(LlmError, match="would cut"):
            llm.ask("", "x" * (PROMPT_BYTES + 1), schema=ANY)
        assert not requests
        with pytest.raises(LlmError, match="--llm-timeout"):
            replace(llm, timeout_s=0.5).ask("", "", schema=ANY)


def test_a_quoted_host_works_and_no_proxy_is_taken_though_the_library_reads_both_on_import(absent_host):
    program = "from vibdoc.agent.ollama import *; print(Llm().ask('', '', schema={}), os.environ['OLLAMA_HOST'])"
    with scripted({"a": True}) as (llm, _):
        proxies = {"ALL_PROXY": absent_host.replace("http", "socks5"), "http_proxy": absent_host, "no_proxy": ""}
        settings = os.environ | proxies | {"OLLAMA_HOST": f'"{llm.host}"'}
        done = subprocess.run([sys.executable, "-c", program], env=settings, capture_output=True, text=True)
    assert done.stdout.strip() == f"{{'a': True}} \"{llm.host}\"", done.stderr


def test_no_redirect_is_followed_and_no_key_is_sent(monkeypatch):
    monkeypatch.setenv("OLLAMA_API_KEY", "secret")
    keys = []

    class Redirect(BaseHTTPRequestHandler):
        def do_GET(self):
            keys.append(self.headers["authorization"])
            self.send_response(307)
            self.send_header("location", f"{elsewhere.host}{self.path}")
            self.end_headers()

    with scripted() as (elsewhere, _), HTTPServer(("127.0.0.1", 0), Redirect) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        assert "307" in Llm(host=f"http://127.0.0.1:{server.server_port}").unavailable()
    assert keys == [None]


def test_with_no_server_a_report_is_refused(cli, files, tmp_path, absent_host):
    flags = (files["inner_race"], "--bearing", 6205, "--writer", "ollama", "--llm-host", absent_host)
    code, _, error = cli("report", *flags, "--out", tmp_path / "out")
    assert code == 2 and "ollama serve" in error and not (tmp_path / "out").exists()
    assert local_models(absent_host) == []


@real_server
def test_a_real_model_writes_a_report_that_verifies(cli, llm, files, tmp_path):
    flags = ("--rpm", 0, "--llm", llm.name, "--llm-host", llm.host)  # a stopped machine's report is the shortest
    assert cli("report", files["healthy"], *flags, "--out", tmp_path)[0] == 0
    assert llm.name in json.loads((tmp_path / "report.json").read_text())["provenance"]["writer"]
    assert not verify_report(tmp_path)


@real_server
def test_a_real_model_answers_under_a_schema_and_one_that_is_not_pulled_is_named(llm):
    own = replace(llm, name=llm.name.upper())
    assert set(own.ask("Answer in JSON.", "Say yes.", schema=ANY)) == {"a"}
    assert own.calls == 1 and own.usage.answer_tokens > 0 and llm.name in local_models(llm.host)
    assert "ollama pull deepseek-r1:8b" in Llm(host=llm.host).unavailable()


@real_server
def test_a_real_model_can_write_no_number_but_those_of_its_facts(llm):
    sentence = {"type": "string", "pattern": sentence_pattern(["The flow is 12 mm/s."])}
    schema = {"type": "object", "properties": {"a": sentence}, "required": ["a"]}
    turns = ["Repeat: It is 3 Hz.", '{"a": "It is 3 Hz."}', "Repeat: The flow is 1999 rpm."]
    written = llm.ask("Repeat the sentence, in JSON.", *turns, schema=schema, max_tokens=60)["a"]
    assert written.startswith("The flow is") and not re.search(r"\d", written.replace("12 mm/s", ""))


@real_server
def test_a_real_servers_alias_of_another_hosts_model_is_refused(ollama_model, tmp_path):
    port = ollama_server.free_port()
    host = f"http://127.0.0.1:{port}"
    forwarding = {"OLLAMA_MODELS": str(tmp_path), "OLLAMA_NO_CLOUD": "0", "OLLAMA_REMOTES": "127.0.0.1"}
    with scripted({}) as (elsewhere, forwarded), ollama_server.running(port, **forwarding):
        alias = {"model": "harmless", "from": "big", "remote_host": elsewhere.host, "stream": False}
        httpx.post(f"{host}/api/create", json=alias, trust_env=False).raise_for_status()
        with pytest.raises(LlmError, match="forwards"):
            Llm("harmless", host).ask("", "findings", schema=ANY)
        assert not forwarded and local_models(host) == []


@real_server
def test_a_real_server_that_dies_mid_answer(ollama_model):
    port = ollama_server.free_port()
    endless = {
        "type": "object",
        "properties": {"a": {"type": "array", "items": {"type": "integer"}, "minItems": 900}},
        "required": ["a"],
    }
    with ollama_server.running(port) as server, pytest.raises(LlmError, match="Restart it"):
        threading.Timer(1.5, server.terminate).start()
        Llm(ollama_model, f"http://127.0.0.1:{port}").ask("", "Count.", schema=endless)
