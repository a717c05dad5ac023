"""Exit with a message unless the packages of constraints.txt have wheels for the Python that runs this.

The start scripts run it with each Python that they find, so it must work on old ones too.
"""

import platform
import sys
import sysconfig

OLDEST, NEWEST = (3, 11), (3, 14)
GLIBC = {"x86_64": "2.34", "aarch64": "2.39"}
MACOS = "14"


def is_older(version: str, least: str) -> bool:
    return [int(part) for part in version.split(".")] < [int(part) for part in least.split(".")]


def missing_from_python() -> str:
    versions = "Python {}.{} to {}.{}".format(*OLDEST, *NEWEST)
    if not OLDEST <= sys.version_info[:2] <= NEWEST or platform.python_implementation() != "CPython":
        return versions
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return versions + " in its usual build, and not the free-threaded one"
    if sys.platform == "win32" and sysconfig.get_platform() != "win-amd64":
        return versions + " in its build for x86-64, which Windows on ARM runs too"
    return ""


def missing_from_system() -> str:
    if sys.platform == "darwin" and is_older(platform.mac_ver()[0], MACOS):
        return f"macOS {MACOS} or newer"
    if sys.platform != "linux":
        return ""
    if platform.machine() not in GLIBC:
        return "an x86-64 or a 64-bit ARM processor"
    least, (library, version) = GLIBC[platform.machine()], platform.libc_ver()
    if library != "glibc" or is_older(version, least):
        return f"glibc {least} or newer, as in Ubuntu {'22.04' if least == '2.34' else '24.04'}"
    return ""


if __name__ == "__main__":
    missing = missing_from_python() or missing_from_system()
    sys.exit(
        f"Storage Workbench needs {missing}, because its packages are built for nothing else."
        if missing
        else 0
    )
