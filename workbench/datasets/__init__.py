"""The rows that every variant of an experiment loads."""

from workbench.datasets.wiki import Wiki

BUILTINS = {"wiki": Wiki}
