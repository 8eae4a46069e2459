"""Plans passes, runs those that are not stored, and stores what is read from them."""
