"""Measure: run data and an arrangement in, the outcome on each task out."""
