"""A row for each scenario, with yes or no in `answer`."""

from panelwise.files.kinds.layout import Codes, Columns, Layout
from panelwise.files.labels import YesNo
from panelwise_design.arrays import Floats, Ints


class YesNoLayout(Layout):
    def answer_reader(self, codes: Codes) -> YesNo:
        return YesNo(self.study, *codes)

    def answer_columns(self, values: Floats, choice: Ints) -> Columns:
        words = self.study.kind.labels if YesNo(self.study).reverses else self.study.choices
        return self.scenario_columns(values) | {"answer": [words[c] for c in choice]}
