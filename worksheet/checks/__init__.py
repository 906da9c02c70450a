"""What keeps a page from being signed, and what its reader should know."""
