"""A Docker engine of the tests' own, which shares no files, no /proc and no network with the app."""

import os
import platform
import subprocess
from pathlib import Path

import psutil

from support import CHECKOUT, wait_until
from workbench.model.errors import Failure
from workbench.runtimes.docker_engine import DockerEngine

_ISOLATED = """
mount -t tmpfs none /run && mkdir /run/engine && mount --bind "$1" /run/engine
hostname "$2" && driver=$3 && tcp=$4 && shift 4
for hidden; do mount -t tmpfs none "$hidden"; done
mount --bind /run/engine/var-tmp /var/tmp
exec dockerd --config-file=/run/engine/daemon.json --host=unix:///run/engine/socket \\
    --storage-driver="$driver" --data-root=/run/engine/root --bridge=none --iptables=false $tcp
"""


class SecondEngine:
    def __init__(self, folder, driver):
        self.folder, self._driver = folder, driver
        self.url = f"unix://{folder}/socket"
        self.var_tmp = folder / "var-tmp"
        """The folder that the engine sees as /var/tmp."""
        self.var_tmp.mkdir()
        (folder / "daemon.json").write_text("{}")
        self._process = None

    def start(self, machine=None, network_of=None, port=None):
        """Start the engine. It has this machine's name by default, so that only its files differ.

        With `network_of`, it joins that process's private network, and listens on `port` of its 127.0.0.1.
        """
        self.kill()
        namespaces = [
            *(
                ["nsenter", f"--net=/proc/{network_of}/ns/net", "unshare"]
                if network_of
                else ["unshare", "--net"]
            ),
            "--mount",
            "--pid",
            "--uts",
            "--ipc",
            "--mount-proc",
            "--kill-child",
        ]
        hidden = sorted({CHECKOUT, Path.home(), Path("/dev/shm"), Path("/tmp")}, reverse=True)
        tcp = f"--host=tcp://127.0.0.1:{port} --tls=false" if network_of else ""
        arguments = [self.folder, machine or platform.node(), self._driver, tcp, *hidden]
        with (self.folder / "log").open("w") as log:
            self._process = subprocess.Popen(
                [*namespaces, "sh", "-ec", _ISOLATED, "sh", *arguments],
                stdout=log,
                stderr=log,
                cwd="/",
                env={"PATH": os.environ["PATH"]},
            )
        wait_until(self._answers)

    @property
    def daemon(self):
        [daemon] = psutil.Process(self._process.pid).children()
        return daemon

    def kill(self):
        """Kill the engine and all its containers, as a power cut would."""
        if self._process:
            self.daemon.kill()
            self._process.wait()
            self._process = None

    def _answers(self):
        assert self._process.poll() is None, (self.folder / "log").read_text()
        try:
            return DockerEngine(self.url)
        except Failure:
            return False
