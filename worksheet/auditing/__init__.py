"""The sample of answers that people check: which ones, and the file that they fill in."""
