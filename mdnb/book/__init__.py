"""Builds the book, and gives its notebooks their tables, figures and parameters."""
