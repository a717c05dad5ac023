"""The fixtures that all tests share, and the rules that divide the tests into two suites.

A test is `real` if it lies in tests/real or uses a runtime. A real test is `slow` unless it is marked
`everyday`. The slow tests are left out unless the command selects tests by path, by name or by marker.
"""

import gc
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs
import pytest

from reuse import EmptyDatadirs, GeneratedDatasets
from support import INPUTS, private_cache, scratch_folders, unavailable, workbench
from workbench.databases.servers import SERVERS
from workbench.experiment.plan import make_plan
from workbench.experiment.reading import load_experiment
from workbench.model.cancel import CancelToken
from workbench.model.errors import Failure
from workbench.model.paths import Workspace, user_cache
from workbench.results.store import Store
from workbench.runner import Controls, execute, prepare_dataset
from workbench.runner.host_worker import HostWorker
from workbench.runner.run_context import Provisioner
from workbench.runtimes import choose_runtime
from workbench.runtimes.base import AGENT

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("WORKBENCH_NO_PULL", "1")
os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", "/var/tmp")  # /tmp is often in memory, which plans refuse
# The tests start Python hundreds of times, and without cached bytecode each start compiles the product.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_configure(config):
    options = config.option
    if not (options.markexpr or options.keyword or options.file_or_dir or getattr(options, "lf", False)):
        options.markexpr = "not slow"
    if worker := os.environ.get("PYTEST_XDIST_WORKER"):
        os.environ.setdefault("PIP_CACHE_DIR", str(platformdirs.user_cache_path("pip")))
        os.environ |= private_cache(user_cache() / "test-workers" / worker)


def pytest_report_header(config):
    if config.option.markexpr == "not slow":
        return "This is the everyday suite. Add `-m slow` to run the other tests."
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the real and the slow tests, and order all tests so that the workers finish together."""
    for item in items:
        if item.path.parent.name == "real" or {"docker", "local", "runtime"} & set(item.fixturenames):
            item.add_marker("real")
        if item.get_closest_marker("real") and not item.get_closest_marker("everyday"):
            item.add_marker("slow")
        if group := worker_group(item):
            item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=start_order)


def pytest_collection_finish():
    gc.freeze()  # or each full garbage collection would scan all modules and collected tests again


def pytest_xdist_auto_num_workers(config):
    """Use three workers, because a small trial waits half of the time. Unit tests never wait, and get two."""
    return 2 if all("unit" in Path(selection).parts for selection in config.args) else 3


def worker_group(item):
    """Return the name of the tests that must run in the same worker as this one, if there are any."""
    if item.get_closest_marker("everyday"):
        return "everyday"  # one worker waits for the servers to be installed, and the others keep testing
    for name, definitions in item._fixtureinfo.name2fixturedefs.items():
        if name != "runtime" and definitions[-1].scope in ("class", "module"):
            return f"{item.path.stem}.{item.cls.__name__}" if item.cls else item.path.stem
    return None


def start_order(item):
    """Return a sort key that puts long work first, so that no worker is left alone with it at the end.

    TokuDB's tests are long too, but they come late because the engine must compile first.
    """
    is_real, is_window = bool(item.get_closest_marker("real")), item.path.parent.name == "window"
    return not is_real, is_window, needs_tokudb(item), not worker_group(item)


def needs_tokudb(item):
    return "tokudb" in item.name.lower() and "docker" in item.fixturenames


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    folder = tmp_path / "workspace"
    monkeypatch.setenv("WORKBENCH_WORKSPACE", str(folder))
    yield Workspace(folder)
    assert scratch_folders(folder) == []


@pytest.fixture
def write(tmp_path):
    def write(content, name="experiment.toml"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def plan(write, workspace):
    return lambda text, runtime=None: make_plan(load_experiment(str(write(text))), runtime, workspace)


@pytest.fixture(scope="session")
def _generated_datasets(tmp_path_factory):
    yield GeneratedDatasets(folder := tmp_path_factory.mktemp("datasets"))
    shutil.rmtree(folder)


@pytest.fixture
def reused_datasets(_generated_datasets, monkeypatch):
    """Copy a built-in dataset from an earlier test instead of generating it again."""
    _generated_datasets.install(monkeypatch)


@pytest.fixture(scope="session")
def _empty_datadirs(tmp_path_factory):
    yield EmptyDatadirs(folder := tmp_path_factory.mktemp("datadirs"))
    shutil.rmtree(folder)


@pytest.fixture(autouse=True)
def reused_datadirs(request):
    """Let a slow test copy an empty data directory from an earlier test instead of initialising one."""
    if request.node.get_closest_marker("slow") and not request.node.get_closest_marker("initialises"):
        request.getfixturevalue("_empty_datadirs").install(request.getfixturevalue("monkeypatch"))


@pytest.fixture(autouse=True)
def one_range_sample(request, monkeypatch):
    """Restart a server only once for a range query. Each further sample takes seconds."""
    if not request.node.get_closest_marker("samples_range"):
        monkeypatch.setattr("workbench.steps.range.DEFAULT_SAMPLES", 1)


@pytest.fixture
def no_disk_probe(monkeypatch):
    """Leave out the probe that ends a run. It takes ten seconds on each new filesystem."""
    monkeypatch.setattr(HostWorker, "_probe_disks", lambda worker: None)


@pytest.fixture
def no_helper_process(monkeypatch):
    """Prepare datasets in the test's own process. For a small dataset, starting Python takes longest."""
    for module in ("generated_source", "newest_time", "progress"):
        target = f"workbench.datasets.{module}.run_in_helper_process"
        monkeypatch.setattr(target, lambda what, work, *_: work())


@pytest.fixture
def prepare(plan, reused_datasets):
    """Return a function that prepares an experiment's dataset, which must not need a server to read it."""

    def prepare(text):
        run_plan, runtime = plan(text), choose_runtime("local")
        return Provisioner(run_plan, runtime, lambda event: None, CancelToken()).prepare_dataset(
            run_plan.dump_reader
        )

    return prepare


@pytest.fixture
def run(plan, reused_datasets):
    """Return a function that runs an experiment, given as TOML text, and returns the finished run."""

    def run(text, runtime, listener=lambda event: None, controls=None):
        return execute(plan(text, runtime), runtime, listener, controls or Controls())

    return run


@pytest.fixture(scope="session")
def docker(request):
    try:
        runtime = choose_runtime("docker")
    except Failure as failure:
        unavailable(str(failure))
    # TokuDB takes minutes to compile. It compiles beside the other tests, and its own tests come last.
    cancel = CancelToken()
    with ThreadPoolExecutor(1) as builder:
        is_first = os.environ.get("PYTEST_XDIST_WORKER", "gw0") == "gw0"
        if is_first and any(map(needs_tokudb, request.session.items)):
            runtime.install(AGENT, print, cancel)
            builder.submit(runtime.install, SERVERS["mariadb-10.5"].software, lambda line: None, cancel)
        yield runtime
        cancel.request()


@pytest.fixture(scope="session")
def run_together(docker, tmp_path_factory):
    """Return a function that runs one experiment for each group of axes, and returns the trials by group.

    Two experiments run at a time, so it suits only tests that assert no time.
    """

    def run_together(common, groups):
        folder = tmp_path_factory.mktemp("together")
        workspace = Workspace(folder / "workspace")
        for name, group in groups.items():
            (folder / name).mkdir()  # trials in one folder would wait for each other
            (folder / f"{name}.toml").write_text(f'{common}\n[[variants]]\ndisk = "{name}"\n{group}')
            run_plan = make_plan(load_experiment(str(folder / f"{name}.toml")), docker, workspace)
            prepare_dataset(run_plan, docker, lambda event: None, CancelToken())
            provisioner = Provisioner(run_plan, docker, lambda event: None, CancelToken())
            assert [provisioner.provision(planned) for planned in run_plan.runnable] == [None]

        def run_one(name):
            where = private_cache(folder / name) | {"WORKBENCH_WORKSPACE": str(workspace.folder)}
            workbench("run", folder / f"{name}.toml", "--runtime=docker", env=os.environ | where)

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(run_one, groups))
        assert list(folder.glob("*/workbench-*")) == []
        with Store(workspace) as store:
            return {one.run.name: store.run(one.run.id).trials[0] for one in store.summaries()}

    return run_together


@pytest.fixture(scope="session")
def local():
    return choose_runtime("local")


@pytest.fixture(scope="module", params=["docker", "local"])
def runtime(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def inputs():
    if not INPUTS.is_dir():
        pytest.skip("The public dumps are not in ../shared/inputs.")
    return INPUTS


@pytest.fixture
def root():
    if os.getuid() != 0 or not shutil.which("losetup"):
        unavailable("This needs root and loop devices.")


@pytest.fixture
def volume(tmp_path, root, no_disk_probe):
    """Mount ext4 on a new loop device. Yield its folder, and a function that returns the bytes written."""
    image, folder = tmp_path / "volume.img", tmp_path / "volume"
    folder.mkdir()
    subprocess.run(["truncate", "-s", "2G", image], check=True)
    subprocess.run(["mkfs.ext4", "-q", "-E", "lazy_itable_init=0,lazy_journal_init=0", image], check=True)
    device = subprocess.check_output(["losetup", "--find", "--show", image], text=True).strip()
    try:
        subprocess.run(["mount", device, folder], check=True)
        counter = Path("/sys/block", Path(device).name, "stat")
        yield folder, lambda: int(counter.read_text().split()[6]) * 512
        subprocess.run(["umount", folder], check=True)
    finally:
        subprocess.run(["losetup", "--detach", device], check=True)
        image.unlink()


@pytest.fixture
def disk_of(tmp_path, root, no_disk_probe):
    """Return a function that mounts a filesystem of a given size on a folder with an awkward name."""
    folder = tmp_path / "a small: 'disk'"

    def disk_of(size):
        folder.mkdir()
        subprocess.run(["mkfs.ext4", "-q", "-m0", image := tmp_path / "small.img", size], check=True)
        subprocess.run(["mount", "-o", "loop", image, folder], check=True)
        return folder

    yield disk_of
    # Lazily, because a container of another test may have been started with it in view.
    subprocess.run(["umount", "--lazy", folder], check=True)
