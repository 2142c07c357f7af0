"""From a solved pose to a rig's keys: the edits of the pose, and then its channels."""
