"""Choose among many arrangements on the tuning tasks."""
