"""Where programs execute: in containers, or as child processes."""

from workbench.errors import Failure
from workbench.runtimes.base import Runtime

RUNTIME_CHOICES = ("auto", "docker", "local")


def choose_runtime(choice: str = "auto") -> Runtime:
    """`auto` is Docker where an engine answers and can get its base image, and otherwise local."""
    from workbench.runtimes.docker import DockerRuntime  # slow to import, and the window starts without
    from workbench.runtimes.local import LocalRuntime

    if choice == "local":
        return LocalRuntime()
    try:
        return DockerRuntime()
    except Failure as failure:
        if choice == "docker":
            raise
        return LocalRuntime(instead_of_docker=str(failure))
