"""One module for each kind of page, which puts figures and notes in order."""
