"""Limits, comparisons and the verdict, worked out from estimates. Their wording is in `present`."""
