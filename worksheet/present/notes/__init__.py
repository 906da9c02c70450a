"""The short paragraphs that several kinds of page share."""
