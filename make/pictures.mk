.PHONY: picture-vr picture-camera picture-video

# A walk, a crouch and a reach, as captured and as baked from head and hands.
picture-vr: .venv/.dev
	$(BIN)/python -m tools.vr_picture -o docs/images/vr.png $(addprefix $(MOCAP)/accad/Female1_,\
		B03_Walk1.bvh.xz:108,116,124 A07_Crouch.bvh.xz:80,140 A05_PickUpBox.bvh.xz:70,100)

# A walk, a jump and a desk take, as performed and as baked from MediaPipe's landmarks.
picture-camera: .venv/.dev
	$(BIN)/python -m tools.camera_picture -o docs/images/camera.png $(addprefix $(WEBCAM)/,\
		room/room0002:20,30,40 room/room0012:120,133,146 desk/desk0006:40,100)

# The example video, above the mannequin as the same camera sees it.
picture-video: .venv/.dev
	$(BIN)/python -m tools.video_picture examples/walk.mp4 --at 0.3 0.6 0.9 --height 170 -o docs/images/video.png
