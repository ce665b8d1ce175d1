"""A report as a file."""

from panelwise.presentation.reports.content import Report
from panelwise.presentation.templating import inline_styles, render


def report_file(report: Report, ending: str) -> bytes:
    """`docx`, or `html` that needs no other file."""
    if ending == "docx":
        from panelwise.presentation.reports.word import report_docx

        return report_docx(report)
    styles = inline_styles("results")
    page = render("reports/report.html", language=report.language, report=report, styles=styles)
    return page.encode()
