# The extension for Linux, Windows and both Macs, into dist/.
.PHONY: zip

zip: .venv/.dev
	rm -f dist/ikgat-*.zip
	$(BIN)/python -m tools.extension --out dist
