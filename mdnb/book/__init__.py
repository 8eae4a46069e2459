"""What a chapter is given: its study, its parameters and the stored measurements."""
