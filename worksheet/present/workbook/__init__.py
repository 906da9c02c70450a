"""The deal as a workbook: summary, months, bill lines, tasks and notes."""
