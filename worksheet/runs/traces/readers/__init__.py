"""One thin reader for each trace format. Each has `read(stream)`, which gives spans and scores."""
