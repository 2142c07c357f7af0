# `make train` repeats every shipped model into out/. With ARGS or another MOCAP it trains only IK-GAT for points:
#     make train MOCAP=my_bvh ARGS=--fine-tune
WEBCAM ?= $(MOCAP)/../webcam
FILM := build/film/bin/python $(WEBCAM)/film.py build/filmed

.PHONY: train train-points train-camera train-vr train-posing film

train: train-points $(if $(ARGS)$(filter-out file,$(origin MOCAP)),,train-vr train-posing train-camera)

train-points: .venv/.dev
	$(BIN)/python -m models.training "$(MOCAP)" $(ARGS)

# ARGS="--leave-out accad mhad" validates on whole families.
train-vr train-posing: train-%: .venv/.dev
	$(BIN)/python -m models.training.$* "$(MOCAP)" --out out/$*.onnx $(ARGS)

train-camera: .venv/.dev film
	$(BIN)/python -m models.training.camera $(WEBCAM)/train build/filmed $(ARGS)

# A take's number fixes it, and one that is there is not filmed again.
film: build/film/.ready
	$(FILM) --first 4000 --count 182 --step 2
	$(FILM) --first 5000 --count 747 --step 2
	$(FILM) --first 7000 --count 130 --step 1
	$(FILM) --desk --first 1000 --count 40 --step 2
	$(FILM) --desk --first 2000 --count 340 --step 2
	$(FILM) --desk --first 3000 --count 40 --step 1

build/film/.ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet mediapipe==0.10.21 moderngl
	touch $@
