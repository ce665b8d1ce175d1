"""A report as a file."""

from markupsafe import Markup

from panelwise.presentation.reports.content import Report
from panelwise.presentation.templating import STATIC, render


def report_file(report: Report, ending: str) -> bytes:
    """`docx`, or `html` that needs no other file."""
    if ending == "docx":
        from panelwise.presentation.reports.word import report_docx

        return report_docx(report)
    sheets = {n: (STATIC / f"{n}.css").read_text("utf-8") for n in ("app", "results", "print")}
    styles = f"{sheets['app']}{sheets['results']}@media print {{{sheets['print']}}}"
    page = render(
        "reports/report.html", language=report.language, report=report, styles=Markup(styles)
    )
    return page.encode()
