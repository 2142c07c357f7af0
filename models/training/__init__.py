"""Training the networks, in PyTorch. Nothing here is shipped."""
