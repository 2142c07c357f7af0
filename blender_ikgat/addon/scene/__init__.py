"""Reading the scene: characters, sources and what stands in the way of a bake."""
