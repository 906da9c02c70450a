"""The worksheet that run data implies, and the commented one that `init` writes."""
