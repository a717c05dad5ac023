"""The form for how each workload runs. An option with several values becomes an axis."""

from functools import partial

from workbench.model.variant import STEP, Axis, Value
from workbench.steps import STEPS, step_keys
from workbench.steps.mix.queries import MIX_KEYS
from workbench.steps.workload import DEFAULT_SECONDS
from workbench_ui.design import toml_edits
from workbench_ui.design.axes_form import SET_PER_GROUP_NOTE, AxesForm
from workbench_ui.design.editor import ExperimentEditor
from workbench_ui.widgets.chips import Chips

_STEP = Axis("step", "Step", "The step whose options the rows below show.", str, default="")


class WorkloadForm(AxesForm):
    """The duration, rate and other options of the selected workload step."""

    def __init__(self, editor: ExperimentEditor) -> None:
        super().__init__("Workloads", editor)
        self._step = ""
        self.steps = Chips(_STEP, self._select_step)
        self.add_row(_STEP.title, self.steps)
        for key in dict.fromkeys(key for step in STEPS.values() for key in step.form_keys):
            self.add_axis(step_keys()[key], partial(self._choose_values, key))

    def refresh(self) -> None:
        experiment = self._editor.experiment
        names = [name for name, options in experiment.steps.items() if STEPS[options.kind].form_keys]
        self.setVisible(bool(names))
        if not names:
            return
        self._step = self._step if self._step in names else names[-1]
        self.steps.set_available(names)
        self.steps.show_values([self._step])
        options = experiment.steps[self._step]
        for key, chips in self.chips.items():
            axis = f"{STEP}{self._step}.{key}"
            own = options.get(key)
            if key == "seconds" and not (own or options.get("count") or experiment.precision):
                own = DEFAULT_SECONDS
            in_groups = dict.fromkeys(value for group in experiment.groups for value in group.get(axis, ()))
            chips.show_values(in_groups or experiment.matrix.get(axis, () if own is None else (own,)))
            chips.lock(SET_PER_GROUP_NOTE if in_groups else "")
            is_offered = key != "rows_per_transaction" or not any(map(options.get, MIX_KEYS))
            self.show_row(chips, is_offered and key in STEPS[options.kind].options)

    def _select_step(self, names: list[Value]) -> None:
        self._step = str(names[-1])
        self.refresh()

    def _choose_values(self, key: str, values: list[Value]) -> None:
        self._editor.apply_if_valid(toml_edits.with_step_choices(self._editor.text, self._step, key, values))
