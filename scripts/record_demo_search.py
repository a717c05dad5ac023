"""Search the generated `saas` database in Docker, and export the run as resources/demo-search.workbench.

.venv/bin/python scripts/record_demo_search.py    on an idle machine
"""

import sys

import workbench
from workbench.cli.output import print_advice
from workbench.cli.progress import TerminalProgress
from workbench.model.paths import Workspace
from workbench.results.bundle import DEMO_SEARCH, export_bundle
from workbench.results.search.outcome import Outcome
from workbench.results.store import Store

REQUEST = workbench.SearchRequest(["saas"], budget="6 min", production={"size": "2T", "price": "$0.10"})


def main() -> str | None:
    """Return the reason why no bundle was written, if none was."""
    with TerminalProgress() as progress:
        run = workbench.recommend(REQUEST, progress, runtime="docker")
    if run.status is not workbench.Status.DONE or not Outcome(run).plan:
        return f"Run {run.id} has confirmed no plan, so no bundle was written."
    with Store(Workspace.locate()) as store:
        export_bundle(store, store.run(run.id), DEMO_SEARCH)
    print_advice(workbench.advise(run))
    return None


if __name__ == "__main__":
    sys.exit(main())
