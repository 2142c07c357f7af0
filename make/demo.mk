# The video in examples/, tracked and baked onto the mannequin: out/demo.blend and out/demo.png.
.PHONY: demo

demo: .venv/.dev
	$(BIN)/python -m tools.demo out
