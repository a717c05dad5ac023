"""The rows that every variant of an experiment loads."""

from workbench.datasets.builtins import Documents, Generated, Metrics, Wiki

BUILTINS: dict[str, type[Generated]] = {kind.name: kind for kind in (Wiki, Metrics, Documents)}
