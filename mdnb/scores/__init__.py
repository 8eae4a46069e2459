"""Scores are pure functions of stored readouts. Nothing here runs a depth model."""
