"""What joins the layers below: a whole evaluation, a photo, video and ControlNet."""
