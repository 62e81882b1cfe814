"""Figures and the HTML page, made from finished results."""

from headscarp.report.page import write_run_report

__all__ = ["write_run_report"]
