"""Where files enter and leave: images, maps, masks, archives and a user's code."""
