.PHONY: picture-vr

# A walk, a crouch and a reach, as captured and as baked from head and hands.
picture-vr: .venv/.dev
	$(BIN)/python -m tools.vr_picture -o docs/images/vr.png $(addprefix $(MOCAP)/accad/Female1_,\
		B03_Walk1.bvh.xz:108,116,124 A07_Crouch.bvh.xz:80,140 A05_PickUpBox.bvh.xz:70,100)
