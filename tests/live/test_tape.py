"""A recording keeps its frames at their own pace, whenever the window finds time to poll."""

import struct

import numpy as np
import pytest

from blender_ikgat.live.tape import Tape

from .osc import bundle, message, point

STEADY = np.arange(200) / 30
UNEVEN = np.cumsum(np.random.default_rng(0).uniform(0.02, 0.05, 200))


def tagged(time, *messages):
    return b"#bundle\0" + struct.pack(">Q", round((4e9 + time) * 2**32)) + bundle(0, *messages)[16:]


SENDERS = {
    "time tags": lambda time: tagged(time, point("a", time)),
    "VMC time first": lambda time: bundle(0, message("/VMC/Ext/T", 50 + time), point("a", time)),
    "VMC time last": lambda time: bundle(0, point("a", time), message("/VMC/Ext/T", 50 + time)),
    "no clock": lambda time: point("a", time),
    "slow clock": lambda time: tagged(time / 10, point("a", time)),
}


def errors(sender, times, stall):
    """Seconds between each frame's recorded time and its true one, with polls at 240 Hz except during `stall`."""
    tape, polls = Tape(), np.arange(0, 8, 1 / 240)
    polls = polls[(polls <= stall[0]) | (polls >= stall[1])] + 1e-4
    for now, arrived in zip(polls, np.split(times, np.searchsorted(times, polls)), strict=False):
        tape.add(now, [SENDERS[sender](time) for time in arrived.tolist()])
    kept = tape.points()
    assert kept.positions[:, 0, 0] == pytest.approx(times, abs=1e-5)
    return np.abs(kept.times - times)


@pytest.mark.parametrize("sender", SENDERS)
@pytest.mark.parametrize("stall", [(1, 6), (-1, 5)])
def test_frames_that_arrive_during_a_stall_keep_their_pace(sender, stall):
    assert errors(sender, STEADY, stall).max() < 0.01


@pytest.mark.parametrize("sender", ["time tags", "VMC time first"])
def test_the_senders_clock_times_an_uneven_stream(sender):
    assert errors(sender, UNEVEN, (1, 6)).max() < 0.001


def test_frames_that_a_full_buffer_dropped_leave_a_gap():
    assert errors("no clock", STEADY[(STEADY < 3) | (STEADY > 6)], (1, 6)).max() < 0.01


def test_a_sender_that_starts_during_a_stall_is_not_slowed():
    assert errors("no clock", STEADY[STEADY > 4], (1, 6)).max() < 0.01
