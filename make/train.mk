# Each target trains into out/, on the BVH files in MOCAP, or with none on generated motion. See models/README.md.
#     make train MOCAP=my_bvh ARGS=--fine-tune
#     make train-camera MOCAP=my_bvh AVATARS=my_characters
WEBCAM ?= $(MOCAP)/../webcam
FOLDERS = $(if $(MOCAP),"$(MOCAP)")

.PHONY: train train-all train-points train-camera train-vr train-posing

train: train-points

train-all: train-points train-vr train-posing train-camera

train-points: .venv/.dev
	$(BIN)/python -m models.training $(FOLDERS) $(ARGS)

train-vr train-posing: train-%: .venv/.dev
	$(BIN)/python -m models.training.$* $(FOLDERS) $(ARGS) --out out/$*.onnx

train-camera: .venv/.dev
	$(BIN)/python -m tools.mediapipe_models
	$(BIN)/python -m models.training.camera $(FOLDERS) $(ARGS) $(if $(AVATARS),--avatars "$(AVATARS)")
