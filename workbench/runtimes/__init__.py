"""The runtimes, which start programs either in Docker containers or as local child processes."""

from workbench.model.errors import Failure
from workbench.runtimes.base import Runtime

RUNTIME_CHOICES = ("auto", "docker", "local")


def choose_runtime(choice: str = "auto") -> Runtime:
    """Return the runtime for one of RUNTIME_CHOICES.

    `auto` means Docker if an engine answers and can get its base image, and otherwise the local runtime.
    """
    from workbench.runtimes.docker import DockerRuntime  # slow to import, and would delay the window
    from workbench.runtimes.local import LocalRuntime

    if choice == "local":
        return LocalRuntime()
    try:
        runtime = DockerRuntime()
    except Failure as failure:
        if choice == "docker":
            raise
        return LocalRuntime(instead_of_docker=str(failure))
    runtime.is_automatic = choice == "auto"
    return runtime


def on_host(runtime: Runtime, context: str) -> Runtime:
    """Return the Docker runtime for a context.

    A variant that names a host runs there, whatever `runtime` is.
    """
    from workbench.runtimes.docker import DockerRuntime

    if context not in runtime.hosts:
        runtime.hosts[context] = DockerRuntime(context)
    return runtime.hosts[context]


def docker_contexts() -> list[str]:
    from workbench.runtimes.docker_engine import contexts

    return contexts()
