"""Results as files: the tables, the HTML report and the table in the terminal."""
