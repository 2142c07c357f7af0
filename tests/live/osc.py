"""OSC datagrams, sent to a port that the test has opened itself, on loopback."""

import socket
import struct

from pythonosc.osc_message_builder import build_msg


def send(listener, *datagrams):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for datagram in datagrams:
            sender.sendto(datagram, ("127.0.0.1", listener.port))


def message(address, *arguments):
    return build_msg(address, list(arguments)).dgram


def point(name, x):
    return message("/ikgat/point", name, x, 0.0, 1.0)


def bundle(seconds, *elements):
    return b"#bundle\0" + struct.pack(">II", seconds, 0) + b"".join(struct.pack(">i", len(e)) + e for e in elements)
