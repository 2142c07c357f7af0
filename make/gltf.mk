# Exports each format for each engine into out/gltf/, and reads the files back with Khronos's validator, three.js,
# three-vrm and ufbx. It needs node and npm.
.PHONY: validate-gltf

validate-gltf: .venv/.dev
	npm install --silent --prefix build/gltf gltf-validator three @pixiv/three-vrm @pixiv/three-vrm-animation
	$(BIN)/python -m pip install --quiet ufbx
	$(BIN)/python -m tools.sample_exports out/gltf
	cp tools/validate_gltf.js build/gltf/validate.mjs
	node build/gltf/validate.mjs out/gltf
	$(BIN)/python -m tools.validate_fbx out/gltf
