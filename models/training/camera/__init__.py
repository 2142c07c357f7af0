"""Training IK-GAT for one camera, on a real tracker's output beside the motion that was performed."""
