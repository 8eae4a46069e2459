"""`mdnb build` and `mdnb report`: from notebooks to pages."""
