"""Work that most tests need and few tests check, done once in each worker and then copied.

The product itself keeps a data directory for one run, and a dataset for one workspace. Nearly every test has
a run and a workspace of its own.
"""

import shutil
import threading

from workbench.agent import files
from workbench.agent.datadir_copy import copy_folder
from workbench.databases.servers.base import new_passwords
from workbench.databases.servers.instance import Instance
from workbench.datasets.generated_source import GeneratedSource
from workbench.datasets.newest_time import newest_time
from workbench.model.dataset import Dataset

_MAX_DATASET_BYTES = 50 << 20


class GeneratedDatasets:
    """Keeps a copy of each small built-in dataset that has been generated."""

    def __init__(self, folder):
        self._folder, self._copies = folder, {}

    def install(self, monkeypatch):
        generate = GeneratedSource._write

        def write(source, folder, context):
            if source in self._copies:
                shutil.copytree(self._copies[source], folder, dirs_exist_ok=True)
                return
            generate(source, folder, context)
            if source.estimated_bytes() < _MAX_DATASET_BYTES:
                newest_time(Dataset(folder))  # it caches its result in the folder
                self._copies[source] = shutil.copytree(folder, self._folder / str(len(self._copies)))

        monkeypatch.setattr(GeneratedSource, "_write", write)


class EmptyDatadirs:
    """Keeps a copy of each data directory that has been initialised in a plain folder on the tests' disk."""

    def __init__(self, folder):
        self.folder, self.copies = folder, {}
        self.filling = threading.Lock()  # the trials of a round start their servers at the same time
        self._passwords = new_passwords()  # a data directory holds its accounts

    def install(self, monkeypatch):
        start = Instance.start_with_new_datadir

        def start_from_copy(instance):
            run_cache, datadir = instance._datadir_cache, self._datadir_on_host(instance)
            if datadir:
                instance._datadir_cache = _SecondLevelCache(run_cache, self, datadir)
            try:
                start(instance)
            finally:
                instance._datadir_cache = run_cache

        monkeypatch.setattr(Instance, "start_with_new_datadir", start_from_copy)
        for module in ("instance", "datadir_cache"):
            monkeypatch.setattr(f"workbench.databases.servers.{module}.new_passwords", self._passwords.copy)

    def _datadir_on_host(self, instance):
        """Return this machine's path of the data directory, or None if it is on another disk or a volume."""
        sandbox = instance.sandbox
        scratch = sandbox._spec.scratch
        if sandbox.home != sandbox.folder or not scratch.is_here:
            return None
        if scratch.path.stat().st_dev != self.folder.stat().st_dev:
            return None
        return scratch.path / instance.layout.data.name


class _SecondLevelCache:
    """Stands in for a run's DatadirCache, and answers from the worker's copies when that cache has none."""

    def __init__(self, run_cache, datadirs, datadir):
        self._run_cache, self._datadirs, self._datadir = run_cache, datadirs, datadir

    def first_use(self, key, sandbox):
        return self._datadirs.filling

    def copy_to(self, key, sandbox, data):
        if self._run_cache and self._run_cache.copy_to(key, sandbox, data):
            return True
        if copy := self._datadirs.copies.get((key, type(sandbox), sandbox.user)):
            copy_folder(copy, self._datadir, sandbox.user)
            files.sync(self._datadir)
            sandbox.agent.service.evict_from_page_cache(folder=str(data))
        return bool(copy)

    def store(self, key, sandbox, data):
        copies = self._datadirs.copies
        copy_folder(self._datadir, copy := self._datadirs.folder / str(len(copies)), sandbox.user)
        copies[key, type(sandbox), sandbox.user] = copy
        return bool(self._run_cache) and self._run_cache.store(key, sandbox, data)
