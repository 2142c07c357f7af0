# The extension for Linux, Windows, both Macs and any other Blender, into dist/.
.PHONY: zip

zip: .venv/.dev
	rm -f dist/ikgat-*.zip
	$(BIN)/python -m tools.extension --out dist
