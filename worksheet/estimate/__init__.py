"""Estimate: outcomes on each task and prices in, figures with their intervals out."""
