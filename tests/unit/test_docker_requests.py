"""What we ask of engines and registries that the tests cannot have, as seen by a mock of Docker's API."""

import json
import re
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingUnixStreamServer
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from workbench.model.errors import Failure
from workbench.runtimes.base import AGENT, ROOT, Software
from workbench.runtimes.docker import DockerRuntime
from workbench.runtimes.docker_container import Container
from workbench.runtimes.docker_engine import DockerEngine
from workbench.runtimes.docker_images import BASE_IMAGE, Images
from workbench.runtimes.docker_self_test import self_test


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        url, engine = urlsplit(self.path), self.server
        path, query = re.sub(r"^/v[\d.]+", "", unquote(url.path)), dict(parse_qsl(url.query))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        engine.requests.append((path, query, body))
        status, reply = engine.reply(path, query)
        self.send_response(status)
        self.send_header("Content-Length", str(len(content := json.dumps(reply).encode())))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = answer

    def log_message(self, *arguments):
        pass


class MockEngine(ThreadingUnixStreamServer):
    """An engine on ARM. `images` and `registry` give each image's architectures."""

    def __init__(self, socket):
        super().__init__(socket, Handler)
        self.url, self.requests, self.images, self.registry = f"unix://{socket}", [], {}, {}
        self.refusal = "The mock creates nothing."
        self.info = dict.fromkeys(("Name", "ServerVersion", "OperatingSystem"), "mock")
        self.info |= {"Architecture": "aarch64", "OSType": "linux", "MemTotal": 8 << 30}

    def reply(self, path, query):
        kind, _, name = path.removesuffix("/json").strip("/").partition("/")
        if path == "/images/create":
            self.images[f"{query['fromImage']}:{query['tag']}"] = query["platform"].removeprefix("linux/")
        elif path == "/containers/create":
            return 500, {"message": self.refusal}
        elif (
            path.endswith("/json")
            and name
            and name not in (self.images if kind == "images" else self.registry)
        ):
            return 404, {"message": "manifest unknown"}
        elif kind == "images" and name in self.images:
            return 200, {"Id": name, "Architecture": self.images[name], "Config": {}}
        elif kind == "distribution":
            return 200, {"Platforms": [{"os": "linux", "architecture": one} for one in self.registry[name]]}
        return 200, {"/version": {"ApiVersion": "1.41"}, "/info": self.info, "/volumes": {"Volumes": []}}.get(
            path, {}
        )

    def sent(self, path):
        return [(query, body) for asked, query, body in self.requests if asked == path]


@pytest.fixture
def engine(monkeypatch, tmp_path):
    monkeypatch.delenv("WORKBENCH_NO_PULL", raising=False)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    (tmp_path / "config.json").write_text("{}")
    with tempfile.TemporaryDirectory() as folder, MockEngine(f"{folder}/socket") as engine:
        threading.Thread(target=engine.serve_forever, args=(0.01,)).start()
        yield engine
        engine.shutdown()


@pytest.mark.parametrize(
    ("info", "options"),
    [
        ({}, ["no-new-privileges"]),
        (
            {"SecurityOptions": ["name=seccomp,profile=default", "name=selinux"]},
            ["no-new-privileges", "label=disable"],
        ),
        ({"DockerRootDir": "/var/snap/docker/common/var-lib-docker"}, []),
    ],
)
def test_a_container_gets_the_security_options_that_its_engine_can_take(engine, info, options):
    engine.info |= info
    engine.images["any"] = "arm64"

    with pytest.raises(OSError, match="creates nothing"):
        Container(DockerEngine(engine.url).api, {}, "any", ["true"], ROOT)

    [(_, body)] = engine.sent("/containers/create")
    assert json.loads(body)["HostConfig"].get("SecurityOpt", []) == options


def test_windows_containers_are_refused_with_the_remedy(engine):
    engine.info["OSType"] = "windows"

    with pytest.raises(Failure, match="Switch it to Linux containers"):
        DockerEngine(engine.url)


@pytest.mark.parametrize(
    ("offered", "pulled"), [(["amd64", "arm64"], "arm64"), (["s390x", "amd64"], "amd64")]
)
def test_an_image_is_pulled_for_the_engines_processor_or_else_for_amd64(engine, offered, pulled):
    engine.images[AGENT.image], engine.registry["mysql:5.7"] = "arm64", offered

    Images(DockerEngine(engine.url)).build(Software("mysql:5.7", recipe=None))

    assert engine.images["mysql:5.7"] == pulled


def test_a_debian_image_for_another_processor_does_not_become_the_base(engine):
    engine.images["debian:trixie-slim"], engine.registry["debian:trixie-slim"] = "amd64", ["amd64", "arm64"]

    Images(DockerEngine(engine.url)).make_base("trixie")

    assert engine.images["debian:trixie-slim"] == "arm64"
    assert engine.requests[-1][0] == "/images/debian:trixie-slim/tag"


@pytest.mark.filterwarnings("ignore:docker-credential")
def test_a_missing_credential_helper_fails_neither_a_pull_nor_a_build(engine, tmp_path):
    (tmp_path / "config.json").write_text('{"credsStore": "that-was-uninstalled"}')
    engine.registry["debian:trixie-slim"] = ["arm64"]
    images = Images(DockerEngine(engine.url))

    images.build(AGENT)

    assert (len(engine.sent("/images/create")), len(engine.sent("/build"))) == (1, 2)
    engine.images[AGENT.image] = "arm64"
    with pytest.raises(Failure, match=r"cannot pull it\. manifest unknown\. .* Remove `credsStore`"):
        images.build(Software("private:1", recipe=None))


@pytest.mark.parametrize(
    ("refusal", "remedy"),
    [
        ("exec /usr/bin/sh: operation not permitted", "snap"),
        ("write /var/lib/docker/tmp: no space left on device", "docker system prune"),
        ("cgroup mountpoint does not exist", "cannot make a cgroup"),
        ("something new", r"container: something new\.$"),
    ],
)
def test_the_self_test_names_a_known_failures_remedy(engine, refusal, remedy):
    engine.images[BASE_IMAGE], engine.refusal = "arm64", refusal

    with pytest.raises(Failure, match=f"^Docker cannot start a .*{remedy}"):
        list(self_test(DockerEngine(engine.url), BASE_IMAGE))


def test_on_arm_only_what_has_no_build_is_skipped(engine, plan):
    engine.images[BASE_IMAGE] = "arm64"
    variants = 'filesystem = ["ext4", "xfs", "btrfs", "zfs"]}, {server = "mariadb-10.5", storage = "tokudb"'

    *private, zfs, tokudb = plan(f"variants = [{{{variants}}}]", DockerRuntime(engine.url)).variants

    assert [planned.skipped for planned in private] == [None] * 3
    assert all("zfs-fuse" not in one.mounting.volume.privileges.agent.debian_packages for one in private)
    assert zfs.skipped == "zfs-fuse has no build for aarch64."
    assert "runs only on x86_64" in tokudb.skipped
