# The extension for Linux, Windows, both Macs and any other Blender, into dist/.
.PHONY: zip

zip: .venv/.dev
	rm -f dist/ikgat-*.zip
	$(BIN)/python -m tools.extension --out dist

# The tracker's models, into models/mediapipe. Installing the project makes them too.
.PHONY: models

models: .venv/.dev
	$(BIN)/python -m tools.mediapipe_models

# The window's Blender has a Python of its own, so its video check takes onnxruntime from the zip's wheels.
.PHONY: linux-zip

window: linux-zip
linux-zip: .venv/.dev
	$(BIN)/python -m tools.extension --platform linux-x64 --out build/zip
