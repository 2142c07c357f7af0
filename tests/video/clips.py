"""Small videos, made from the example as phones and editors would save them."""

from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import numpy as np

EXAMPLE = Path(__file__).parents[2] / "examples/walk.mp4"


@cache
def pictures():
    """(130, 360, 640, 3) of the example, in which one person walks before a camera that is held in the hand."""
    with av.open(str(EXAMPLE)) as container:
        return np.stack(
            [frame.to_ndarray(format="rgb24", width=640, height=360) for frame in container.decode(video=0)]
        )


def write(path, frames, times=None, codec="libx264", pixels="yuv420p", rotation=0, aspect=1, tags=()):
    """`rotation` is the tag, in degrees anticlockwise, and `aspect` that of a pixel."""
    options = {"movflags": "use_metadata_tags+faststart"} if path.suffix in (".mp4", ".mov") else {}
    with av.open(str(path), "w", options=options) as container:
        container.metadata.update(tags)
        stream = container.add_stream(codec, 30, {"preset": "ultrafast", "crf": "16", "deadline": "realtime"})
        stream.height, stream.width, stream.pix_fmt = *frames[0].shape[:2], pixels
        stream.codec_context.sample_aspect_ratio, stream.codec_context.time_base = Fraction(aspect), Fraction(1, 600)
        if rotation:
            stream.set_display_rotation(rotation)
        for picture, time in zip(frames, np.arange(len(frames)) / 30 if times is None else times, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts, frame.time_base = round(600 * time), Fraction(1, 600)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
