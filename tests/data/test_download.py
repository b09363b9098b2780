"""Retries, content encodings and failure messages of downloads, against a loopback server."""

import gzip
import hashlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from olslab.data.sources import read_source
from olslab.errors import DataError

CSV = b"x,y\n1,2\n3,4\n"
COMPRESSED = gzip.compress(CSV)
EXPECTED = {"x": [1, 3], "y": [2, 4]}
GZIP_HEADER = {"Content-Encoding": "gzip"}
SUCCESS = (200, {}, CSV)
TRUNCATED = (200, {"Content-Length": "999"}, CSV[:8])
NO_RESPONSE = (None, {}, b"")


class ScriptedHandler(BaseHTTPRequestHandler):
    """Sends `server.responses` in order, then repeats the last."""

    def handle(self):
        if self.rfile.peek(1).startswith(b"G"):
            super().handle()
        else:  # A TLS handshake.
            self.wfile.write(b"HTTP/1.0 400 Bad Request\r\n\r\n")

    def do_GET(self):
        responses = self.server.responses
        status, headers, body = responses[min(self.server.request_count, len(responses) - 1)]
        self.server.request_count += 1
        if status:
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
        self.server.may_close.wait()


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("OLSLAB_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedHandler) as server:
        server.request_count, server.delays, server.may_close = 0, [], threading.Event()
        server.may_close.set()
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(time, "sleep", server.delays.append)
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield server
        server.may_close.set()
        server.shutdown()
        thread.join()


@pytest.mark.parametrize(
    ("failure", "delay"),
    [
        ((503, {}, b""), 1),
        ((429, {"Retry-After": "7"}, b""), 7),
        ((429, {"Retry-After": "86400"}, b""), 30),
        (TRUNCATED, 1),
        (NO_RESPONSE, 1),
    ],
)
def test_transient_failure_is_retried(server, tmp_path, failure, delay):
    server.responses = [failure, SUCCESS]
    assert read_source(f"{server.url}/d.csv", tmp_path)[0].to_dict("list") == EXPECTED
    assert server.delays == [delay]


@pytest.mark.parametrize(
    ("response", "request_count", "message"),
    [
        ((502, {}, b""), 4, "in 4 attempts: the server answered 502"),
        ((404, {}, b""), 1, "csv: the server answered 404"),
        (TRUNCATED, 4, "the connection closed"),
        ((200, GZIP_HEADER, CSV), 1, "Content-Encoding"),
    ],
)
def test_retries_are_bounded(server, tmp_path, response, request_count, message):
    server.responses = [response]
    with pytest.raises(DataError, match=message) as error:
        read_source(f"{server.url}/d.csv?token=SECRET", tmp_path)
    assert server.request_count == request_count
    assert "SECRET" not in str(error.value)
    assert [path.suffix for path in tmp_path.iterdir()] == [".lock"]


@pytest.mark.parametrize("response", [NO_RESPONSE, TRUNCATED], ids=["headers", "body"])
def test_timeout_is_named(server, tmp_path, monkeypatch, response):
    monkeypatch.setattr("olslab.data.download.TIMEOUT_SECONDS", 0.1)
    server.responses = [response]
    server.may_close.clear()
    with pytest.raises(DataError, match="in 4 attempts: the request timed out"):
        read_source(f"{server.url}/d.csv", tmp_path)


def test_tls_failure_is_named(server, tmp_path):
    with pytest.raises(DataError, match="the TLS connection failed"):
        read_source(f"{server.url.replace('http', 'https')}/d.csv", tmp_path)


@pytest.mark.parametrize(
    ("name", "headers", "body", "stored"),
    [
        ("d.csv.gz", GZIP_HEADER, COMPRESSED, COMPRESSED),
        ("d.csv.gz", GZIP_HEADER, gzip.compress(COMPRESSED), COMPRESSED),
        ("d.csv.gz", {}, COMPRESSED, COMPRESSED),
        ("d.csv", GZIP_HEADER, COMPRESSED, CSV),
    ],
    ids=["labelled", "compressed twice", "unlabelled", "compressed in transit"],
)
def test_gzip_encoding_yields_the_stored_file(server, tmp_path, name, headers, body, stored):
    server.responses = [(200, headers, body)]
    table, _ = read_source(f"{server.url}/{name}", tmp_path, hashlib.sha256(stored).hexdigest())
    assert table.to_dict("list") == EXPECTED


def test_compressed_login_page_is_rejected(server, tmp_path):
    server.responses = [(200, GZIP_HEADER, gzip.compress(b"<html><p>Sign in</p></html>"))]
    with pytest.raises(DataError, match="returned a web page"):
        read_source(f"{server.url}/d.csv.gz", tmp_path)
