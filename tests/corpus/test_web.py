"""Downloads, from a server and a proxy that these tests start on loopback."""

import gzip
import io
import os
import socket
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

import nearsay
from nearsay.base.workspace import Workspace
from nearsay.corpus import web
from nearsay.corpus.options import Reading
from nearsay.corpus.source import Corpus

TEXT = " ".join(f"word{i}" for i in range(3000)).encode()
SIGNED = "/a%2Fb.txt.gz?signature=x%2By%3D%7e%2f&name=%41"
with zipfile.ZipFile(ZIPPED := io.BytesIO(), "w") as archive:
    archive.writestr("a.txt", TEXT)
FILES = {
    "/a.txt": TEXT,
    "/caf%C3%A9%20menu.txt": TEXT,
    "/labelled.txt.gz": gzip.compress(TEXT),
    SIGNED: gzip.compress(TEXT),
    "/a.zip": ZIPPED.getvalue(),
    "/a.parquet": pd.DataFrame({"text": [TEXT.decode()]}).to_parquet(),
}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        path = self.path[self.path.index("/", 8) :] if self.path.startswith("http") else self.path
        if path.startswith("/status/") or (path == SIGNED and self.command == "HEAD"):
            return self.send_error(403 if path == SIGNED else int(path[8:11]))
        if path == "/moved.txt.gz":
            self.send_response(302)
            self.send_header("Location", SIGNED)
            return self.end_headers()
        if path in ("/dropped", "/changed"):
            return self.send_some(is_same=path == "/dropped" and self.headers["If-Range"] == '"one"')
        if (body := TEXT if path in ("/slow", "/stalled", "/broken") else FILES.get(path)) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        if path == "/labelled.txt.gz":
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        if self.command == "GET":
            self.send_body(path, body)

    def send_some(self, is_same):
        start = int(self.headers["Range"][6:-1]) if is_same else 0
        self.send_response(206 if is_same else 200)
        self.send_header("ETag", '"one"')
        self.send_header("Content-Length", len(TEXT) - start)
        if is_same:
            self.send_header("Content-Range", f"bytes {start}-{len(TEXT) - 1}/{len(TEXT)}")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(TEXT[start : start + 15_000])
            time.sleep(0.3)

    def send_body(self, path, body):
        if path in ("/stalled", "/broken"):
            self.wfile.write(body[:100])
            time.sleep(1 if path == "/stalled" else 0)
            return
        for start in range(0, len(body), 2000):
            self.wfile.write(body[start : start + 2000])
            time.sleep(0.05 if path == "/slow" else 0)


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        server.handle_error = lambda *arguments: None  # A client may hang up early.
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def closed_url():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


def read(url):
    return b"".join(block.data for block in Corpus.of(url, Reading()).blocks(Workspace(2))).rstrip(b"\xff")


@pytest.mark.parametrize("path", [*FILES, "/café menu.txt", "/moved.txt.gz", "/dropped"])
def test_downloads(server, path):
    assert read(server.url + path) == TEXT
    assert server.requests[-1][1]["User-Agent"] == f"nearsay/{nearsay.__version__}"


def test_chains_that_end_on_the_web(server):
    assert read(f"simplecache::{server.url}{SIGNED}") == TEXT
    assert read(f"zip://a.txt::simplecache::{server.url}/a.zip") == TEXT


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("/absent.txt", "404"),
        ("/status/403?signature=secret", "403 Forbidden.*expired"),
        ("/status/500", "500.*Try again"),
        ("/broken", "broke before the end"),
        ("/changed", "broke before the end"),
    ],
)
def test_failures_name_their_cause_and_no_secret(server, path, message):
    with pytest.raises(nearsay.InputError, match=message) as caught:
        read(server.url.replace("//", "//me:secret@") + path)
    assert server.url + path.partition("?")[0] in str(caught.value)
    assert "secret" not in str(caught.value)


def test_a_refused_connection(closed_url):
    with pytest.raises(nearsay.InputError, match="connection was refused"):
        read(closed_url + "/a.txt")


def test_only_silence_times_out(server, monkeypatch):
    monkeypatch.setattr(web, "SILENT_SECONDS", 0.5)
    assert web.prepared(server.url)[1]["http"]["client_kwargs"]["timeout"].total is None
    assert read(server.url + "/slow") == TEXT
    with pytest.raises(nearsay.InputError, match="stopped answering"):
        read(server.url + "/stalled")


def test_proxy_variables(server, closed_url, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    assert read(closed_url + "/a.txt") == TEXT
    assert server.requests[-1][0] == closed_url + "/a.txt"
    monkeypatch.setenv("http_proxy", closed_url)
    with pytest.raises(nearsay.InputError, match="the proxy at"):
        read(server.url + "/a.txt")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert read(server.url + "/a.txt") == TEXT
