"""What some commands need, but no notebook or score. It ships with mdnb and loads on demand."""
