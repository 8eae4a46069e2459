"""The types that every layer shares, and the errors."""
