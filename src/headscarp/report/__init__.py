"""Figures and the HTML page, made from finished results."""

from headscarp.report.page import write_forecast_report, write_replay_report, write_run_report

__all__ = ["write_forecast_report", "write_replay_report", "write_run_report"]
