"""Figures to take away: tables as data frames and as a workbook, and charts as figures and files."""
