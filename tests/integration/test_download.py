"""Data from a URL, served on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

CONTENT = b'"x","y"\n"1",1,2\n"2",2,3\n"3",3,7\n"4",4,6\n"5",5,11\n"6",6,10\n'


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_response(200 if self.path.startswith("/d.csv") else 404)
        self.end_headers()
        self.wfile.write(self.server.content)


@pytest.fixture
def server(workspace, tmp_path):
    workspace.environment |= {"OLSLAB_CACHE": str(tmp_path / "cache"), "no_proxy": "127.0.0.1"}
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.content = CONTENT
        server.paths, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_download_is_cached_for_offline_runs(workspace, server):
    workspace.uses_fork_server = False  # so that the two steps may request the URL concurrently
    entry = {"data": f"{server.url}/d.csv?token=SECRET", "formula": "y ~ x"}
    entry["sha256"] = hashlib.sha256(CONTENT).hexdigest()
    workspace.write_config(analyses={"a": entry, "b": entry})
    workspace.run_pipeline()
    assert len(server.paths) == 1
    assert workspace.read_json("a/by_hand.json")["slope"] == pytest.approx(1.8)
    assert not any(b"SECRET" in content for content in workspace.read_results().values())

    server.shutdown()
    server.server_close()
    workspace.uses_fork_server = True
    workspace.write_config(analyses={"c": entry, "d": entry | {"data": f"{server.url}/new.csv"}})
    assert "Are you offline?" in workspace.run_pipeline(fails=True)
    assert (workspace.results / "c/report.md").exists()


def test_checksum_mismatch_and_http_404(workspace, server):
    wrong_checksum = {"data": f"{server.url}/d.csv", "formula": "y ~ x", "sha256": "0" * 64}
    not_found = {"data": f"{server.url}/gone.csv", "formula": "y ~ x"}
    workspace.write_config(analyses={"wrong": wrong_checksum, "gone": not_found})
    output = workspace.run_pipeline(fails=True)
    assert hashlib.sha256(CONTENT).hexdigest() in output and "404" in output
    assert not list(workspace.results.rglob("data.csv"))


@pytest.mark.parametrize("page", [b"<!DOCTYPE html>\n<html>\n<p>Sign in</p>\n</html>", b"Sign in"])
def test_login_page_is_not_cached_and_password_is_not_stored(workspace, server, page):
    url = f"{server.url}/d.csv?token=SECRET".replace("//", "//me:SECRET@")
    workspace.write_config(analyses={"a": {"data": url, "formula": "y ~ x"}})
    server.content = page
    assert "SECRET" not in workspace.run_pipeline(fails=True)
    server.content = CONTENT
    workspace.run_pipeline()
    files = [path for path in workspace.path.rglob("*") if path.is_file()]
    assert [path.name for path in files if b"SECRET" in path.read_bytes()] == ["config.yaml"]
