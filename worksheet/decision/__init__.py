"""Decide: estimates in; limits, comparisons and the verdict out. It holds no sentences."""
