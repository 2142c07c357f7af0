"""A small C3D writer, for the processor types and the long takes that libraries do not write."""

import struct

import numpy as np

PROCESSORS = {"intel": 84, "dec": 85, "mips": 86}


def c3d(names, positions, rate=25.0, processor="intel", scale=-1.0, analog=0, groups=None, last=None):
    order = ">" if processor == "mips" else "<"

    def floats(values):
        if processor != "dec":
            return np.asarray(values, f"{order}f4").tobytes()
        # A VAX float has its halves swapped, and its exponent two higher.
        return (4 * np.asarray(values, "<f4")).reshape(-1).view("<u2").reshape(-1, 2)[:, ::-1].tobytes()

    def entry(name, group, body):
        return struct.pack("bb", len(name), group) + name.encode() + struct.pack(f"{order}h", len(body) + 2) + body

    def parameter(value):
        if isinstance(value, float):
            return b"\4\0" + floats([value]) + b"\0"
        if isinstance(value[0], int):
            return bytes([2, 1, len(value)]) + struct.pack(f"{order}{len(value)}H", *value) + b"\0"
        width = max(map(len, value))
        return bytes([255, 2, width, len(value)]) + "".join(each.ljust(width) for each in value).encode() + b"\0"

    point = {"USED": [len(names)], "SCALE": scale, "RATE": rate, "UNITS": ["mm"], "LABELS": names[:255]}
    point |= {"LABELS2": names[255:]} if len(names) > 255 else {}
    groups = {**(groups or {}), "POINT": point | (groups or {}).get("POINT", {})}
    section = b"".join(
        entry(group, -number, b"\0") + b"".join(entry(key, number, parameter(value)) for key, value in values.items())
        for number, (group, values) in enumerate(groups.items(), 1)
    )
    blocks = len(section) // 512 + 2
    last = min(len(positions), 65535) if last is None else last
    header = struct.pack(f"{order}BB5H", 2, 0x50, len(names), analog, 1, last, 0) + floats([scale])
    header += struct.pack(f"{order}2H", 2 + blocks, bool(analog)) + floats([rate])
    unseen = np.isnan(positions[..., :1])
    records = np.concatenate([np.nan_to_num(positions, nan=7) / abs(scale), np.where(unseen, -1, 0)], -1)
    frames = np.hstack([records.reshape(len(records), -1), np.full((len(records), analog), 99)])
    data = floats(frames) if scale < 0 else frames.round().astype(f"{order}i2").tobytes()
    section = bytes([1, 0x50, blocks, PROCESSORS[processor]]) + section
    return header.ljust(512, b"\0") + section.ljust(512 * blocks, b"\0") + data + bytes(-len(data) % 512)
