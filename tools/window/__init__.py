"""Run a script in a real Blender window, on a virtual screen. `__main__` starts it and `driver` runs inside."""
