"""Images of the user's, shaped like the stock ones: an entrypoint, volumes, and less inside than ours."""

import io
import secrets

import pytest

from support import assert_restored
from workbench.databases.servers import SERVERS
from workbench.databases.servers.image_inspection import inspect_image
from workbench.model.cancel import CancelToken
from workbench.model.records import Status
from workbench.runtimes.base import Software

STOCK = """
ENTRYPOINT ["false"]
VOLUME ["/var/lib/mysql", "/var/lib/postgresql"]
USER 999
"""


@pytest.fixture
def derive(docker):
    made = []

    def derive(server, change):
        software = SERVERS[server].software if isinstance(server, str) else server
        docker.install(software, print, CancelToken())
        made.append(f"example-{secrets.token_hex(4)}:1")
        recipe = io.BytesIO(f"FROM {software.image}\n{change}{STOCK}".encode())
        assert not any(
            "error" in line for line in docker.api.build(fileobj=recipe, tag=made[-1], rm=True, decode=True)
        )
        return made[-1]

    yield derive
    for name in made:
        docker.api.remove_image(name)


def test_an_image_is_probed_and_runs_what_it_holds(run, docker, derive, write):
    write("[mariadb-11.8]\ninnodb_io_capacity = 118\n[mariadb-10.5]\ninnodb_io_capacity = 105\n", "my.cnf")
    mariadb = derive(
        "mariadb-11.8", "RUN rm /usr/lib/mysql/plugin/ha_rocksdb.so /usr/lib/mysql/plugin/provider_lzo.so"
    )
    postgres = derive("postgres-17", "ENV PATH=/usr/bin:/bin")
    names, volumes = {docker.api.inspect_image(name)["Id"]: name for name in (mariadb, postgres)}, {}

    def watch(event):
        for container in docker.api.containers(all=True):
            if name := names.get(container["ImageID"]):
                volumes.setdefault(name, set()).update(
                    mount["Destination"] for mount in container["Mounts"] if mount["Type"] == "volume"
                )

    compressed = 'storage = "page-compressed", codec = ["lz4", "lzo"]'
    of_postgres = "{jit = true, data_checksums = false}"
    lz4, lzo, rocks, heap, mistaken, absent = run(
        f"""
        steps = ["load"]
        dataset.rows = 5000
        matrix.server = "mariadb-11.8"
        variants = [
            {{server = "mariadb-10.5", image = "{mariadb}", config = "my.cnf", {compressed}}},
            {{image = "{mariadb}", storage = "myrocks"}},
            {{server = "postgres-18", image = "{postgres}", settings = {of_postgres}}},
            {{image = ["{postgres}", "example-absent:1"]}},
        ]""",
        docker,
        watch,
    ).trials

    assert (lz4.status, heap.status) == (Status.DONE, Status.DONE), (lz4.reason, heap.reason)
    assert heap.server_version.startswith("17.")
    assert (lz4.variant["server"], heap.variant["server"]) == ("mariadb", "postgres")
    assert lz4.variables["innodb_io_capacity"] == "118"
    assert heap.variables["jit"] == "on"
    assert (lzo.status, rocks.status) == (Status.SKIPPED, Status.SKIPPED)
    assert "cannot compress pages with lzo" in lzo.reason
    assert rocks.reason == f"The image {mariadb} has no MyRocks."
    assert "holds PostgreSQL, not MariaDB" in mistaken.reason
    assert "has no image example-absent:1" in absent.reason
    assert volumes.keys() == {mariadb, postgres}
    assert not (volumes[mariadb] | volumes[postgres]) & {"/var/lib/mysql", "/var/lib/postgresql"}


@pytest.mark.parametrize(
    ("version", "packages"), [("5.7", ["mysql 5.7.*"]), ("8.0", ["mysql-server 8.0.*", "mysql-client 8.0.*"])]
)
def test_an_older_mysql_is_measured_encrypted_and_restored(run, docker, derive, version, packages):
    software = Software(f"test-mysql-{version}", "conda", (*packages, "zstd"))
    # This build of 5.7 looks for its plugins in the wrong folder.
    image = derive(software, "RUN cd /opt/software && ln -s $(find . -name keyring_file.so | head -n 1) .")

    dumped, encrypted, columns = run(
        f"""
        dataset.rows = 3000
        steps = ["load", "update", "backup", "restore"]
        step.update.count = 20
        matrix = {{server = "mysql", image = "{image}"}}
        variants = [
            {{backup = "chunked"}},
            {{storage = "barracuda", encrypted = true, backup = "mysqldump"}},
            {{storage = "compressed-columns"}},
        ]""",
        docker,
    ).trials

    for trial in (dumped, encrypted):
        assert_restored(trial)
        assert trial.step("update").settled
        assert trial.server_version.startswith(version)
    assert "InnoDB holds a key for 1 tablespace." in encrypted.proof
    assert ("doublewrite" in encrypted.step("load").written_by) == (version == "8.0")
    assert columns.reason == "Only MariaDB and Percona Server have compressed columns."


def test_the_probe_decides_by_what_an_image_holds(docker, derive, workspace):
    """The changed image is like Percona's: it knows a further option, and has no keyring in a file."""
    wrapper = r"#!/bin/sh\necho '  --innodb-compressed-columns-zip-level=#'\nexec real \$*\n"
    change = (
        f'RUN cd /opt/software/bin && mv mysqld real && printf "{wrapper}" > mysqld && chmod +x mysqld '
        "&& rm ../lib/plugin/component_keyring_file.cnf"
    )
    workspace.folder.mkdir()

    with docker.session():
        plain, changed = (
            inspect_image(
                SERVERS["mysql-8.4"].in_image(derive("mysql-8.4", one)),
                docker,
                workspace.folder,
                CancelToken(),
            )
            for one in ("", change)
        )

    assert (plain.column_compression, plain.can_load_key) == (None, True)
    assert (changed.column_compression, changed.can_load_key) == ("column_format", False)
