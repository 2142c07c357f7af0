"""Films motion capture on avatars and tracks the pictures, which gives a real tracker's errors beside a known truth."""
