"""MediaPipe's own tracking of a video, as its manual shows it. It runs in a Python of its own, and prints its seconds.

python mediapipe_peer.py VIDEO Pose|Holistic
"""

import sys
import time

import cv2
import mediapipe

if __name__ == "__main__":
    start, video = time.perf_counter(), cv2.VideoCapture(sys.argv[1])
    with getattr(getattr(mediapipe.solutions, sys.argv[2].lower()), sys.argv[2])(model_complexity=1) as tracker:
        while (picture := video.read()[1]) is not None:
            tracker.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
    print(time.perf_counter() - start)
