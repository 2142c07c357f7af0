.PHONY: train-vr

# Resumes from build/vr.pt. ARGS="--leave-out accad mhad --out build/vr.onnx" validates on whole families.
train-vr: .venv/.dev
	$(BIN)/python -m training.vr $(MOCAP) $(ARGS)
