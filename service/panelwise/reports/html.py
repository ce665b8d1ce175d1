"""A report as one HTML file that needs nothing else."""

from markupsafe import Markup

from panelwise.reports.content import Report
from panelwise.web.templating import STATIC, render


def report_html(report: Report) -> str:
    sheets = {n: (STATIC / f"{n}.css").read_text("utf-8") for n in ("app", "results", "print")}
    styles = f"{sheets['app']}{sheets['results']}@media print {{{sheets['print']}}}"
    return render("reports/report.html", report=report, styles=Markup(styles))
