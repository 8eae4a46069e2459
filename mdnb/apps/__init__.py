"""What can be made from two depth maps: pictures, video, point clouds and generated images."""
