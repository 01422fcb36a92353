"""A mirror of one small package, in a folder and on loopback behind a password."""

import base64
import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import rattler

from loboo_stan.errors import ToolchainError
from loboo_stan.toolchain import conda

PACKAGE, CONTENT = "cmdstan-1.0-0.conda", b"a package"
USER, PASSWORD = "ada", "open-sesame"


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RATTLER_AUTH_FILE", str(tmp_path / "stored.json"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    (tmp_path / "stored.json").write_text("{}")
    record = {"name": "cmdstan", "version": "1.0", "build": "0", "build_number": 0}
    record |= {"sha256": hashlib.sha256(CONTENT).hexdigest(), "size": len(CONTENT)}
    folder = tmp_path / "our mirror"
    for subdir, packages in ((str(rattler.Subdir.current()), {}), ("noarch", {PACKAGE: record})):
        (folder / subdir).mkdir(parents=True)
        (folder / subdir / "repodata.json").write_text(json.dumps({"packages.conda": packages}))
    (folder / "noarch" / PACKAGE).write_bytes(CONTENT)
    return folder


class Guarded(SimpleHTTPRequestHandler):
    def send_head(self):
        expected = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if self.headers["Authorization"] == f"Basic {expected}":
            return super().send_head()
        return self.send_error(401)

    def log_message(self, *_):
        pass


@pytest.fixture
def host(mirror):
    with HTTPServer(("127.0.0.1", 0), partial(Guarded, directory=mirror)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    def from_channel(channel):
        monkeypatch.setenv("LOBOO_STAN_CHANNEL", channel)
        conda.download_packages("1.0", tmp_path)
        return (tmp_path / PACKAGE).read_bytes()

    return from_channel


def test_a_folder_serves_as_a_mirror(mirror, fetch):
    assert fetch(mirror.as_uri()) == CONTENT


def test_stored_credentials_are_used(host, fetch, tmp_path):
    stored = {"127.0.0.1": {"BasicHTTP": {"username": USER, "password": PASSWORD}}}
    (tmp_path / "stored.json").write_text(json.dumps(stored))
    assert fetch(f"http://{host}/") == CONTENT


def test_a_password_or_token_is_never_printed(host, fetch, capsys):
    assert fetch(f"http://{USER}:{PASSWORD}@{host}/") == CONTENT
    said = capsys.readouterr().err
    for address in (f"http://{USER}:{PASSWORD}-no@{host}/", f"http://{host}/t/{PASSWORD}/main"):
        with pytest.raises(ToolchainError) as refusal:
            fetch(address)
        said += str(refusal.value)
    assert said.count(host) >= 3
    assert PASSWORD not in said
