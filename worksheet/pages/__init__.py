"""Pages as files: PDF, HTML and Markdown."""
