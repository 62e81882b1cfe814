"""Figures and HTML pages, made from finished results."""
