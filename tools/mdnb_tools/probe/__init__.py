"""`mdnb probe`: both depths of pictures and video, as files."""
