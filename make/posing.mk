# Drags, pins, cancels and undoes in a real Blender window, with screenshots in out/window/.
.PHONY: window-posing

window-posing: .venv/.dev
	$(BIN)/python -m tools.window tools/window/checks/posing.py --out out/window
