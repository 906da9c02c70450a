"""What the API returns: the result models, tied to the worksheet that they came from."""
