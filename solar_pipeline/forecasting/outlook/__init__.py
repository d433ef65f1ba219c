"""Daily energy and insolation for the weeks ahead."""
