# Exports a GLB and a VRMA into out/gltf/, and runs Khronos's validator on them. It needs node and npm.
.PHONY: validate-gltf

validate-gltf: .venv/.dev
	npm install --silent --prefix build/gltf gltf-validator
	$(BIN)/python -m tools.sample_exports out/gltf
	NODE_PATH=build/gltf/node_modules node tools/validate_gltf.js out/gltf/*
