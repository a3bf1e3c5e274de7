"""Results as files: the tables, the HTML report and the table in the terminal."""

from simbouts.report.results import RESULT_NAMES, write_results
from simbouts.report.tables import terminal_table

__all__ = ["RESULT_NAMES", "terminal_table", "write_results"]
