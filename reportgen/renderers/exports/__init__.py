"""Exports for further work: tables as data frames and as a workbook, charts as figures and files, mistakes as CSV."""
