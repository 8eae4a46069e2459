"""The files that `mdnb data` writes for a dataset."""
