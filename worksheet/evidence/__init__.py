"""What lets a page or a plan be checked later."""
