"""Writing to the scene: keys, takes, the mannequin and the report."""
