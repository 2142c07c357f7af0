# The checks that need a real Blender window, with screenshots in out/window/. See tools/window for $BLENDER.
.PHONY: window

window: .venv/.dev
	for check in tools/window/checks/*.py; do $(BIN)/python -m tools.window $$check --out out/window || exit 1; done
