"""The sidebar tab: `main` leads to a bake, and the panels below it hold the maps and the settings."""
