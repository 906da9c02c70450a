"""Present: the one label, rounding and wording of each figure, and what each page says."""
