"""IK-GAT: tracked 3D positions to bone rotations."""
