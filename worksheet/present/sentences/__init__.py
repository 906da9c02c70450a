"""The results that the API returns: what was decided, with its sentences."""
