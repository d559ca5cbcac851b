"""Opens a sensor's packets, and drops those that are forged or replayed."""

import struct
import sys
from pathlib import Path

import roundsmith

HEADER = struct.Struct(">III")  # the sensor, its boot, and the packet's number within that
TAG_BYTES = 8


class Gateway:
    def __init__(self, key: bytes) -> None:
        self.key = key
        # A real gateway stores this, so that a restart lets no old packet in.
        self.newest: dict[int, tuple[int, int]] = {}

    def receive(self, packet: bytes) -> str | None:
        """The reading in words, or None if the packet must be dropped."""
        if len(packet) < HEADER.size + TAG_BYTES:
            return None
        sensor, boot, sequence = HEADER.unpack_from(packet)
        nonce, sealed = packet[: HEADER.size].ljust(16, b"\0"), packet[HEADER.size :]
        try:
            reading = roundsmith.unseal(
                "ascon-aead128", sealed, key=self.key, nonce=nonce, tag_bytes=TAG_BYTES
            )
        except roundsmith.ForgeryError:
            return None
        if (boot, sequence) <= self.newest.get(sensor, (0, 0)):
            return None
        self.newest[sensor] = boot, sequence
        return f"sensor {sensor}, boot {boot}: {int.from_bytes(reading) / 1000} degrees"


def main(key_file: str, packet_file: str) -> int:
    gateway = Gateway(bytes.fromhex(Path(key_file).read_text()))
    packets = [bytes.fromhex(line) for line in Path(packet_file).read_text().split()]
    readings = [gateway.receive(packet) for packet in packets]
    print(*readings, sep="\n")

    replayed, forged = packets[0], HEADER.pack(7, 99, 0) + packets[0][HEADER.size :]
    works = all(readings) and not gateway.receive(replayed) and not gateway.receive(forged)
    print("round trip passed" if works else "round trip FAILED")
    return not works


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
