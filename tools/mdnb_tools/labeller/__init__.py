"""`mdnb label`: a page on loopback for labelling pairs, and for reading them again blind."""
