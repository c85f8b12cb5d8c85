"""Streams built straight from the datasheet's packet format, and ways to damage them."""

from binascii import crc_hqx

import numpy as np

from lidwatch.sources.lepton.assembly import FrameAssembler
from lidwatch.sources.lepton.telemetry import WORDS, Telemetry


def packet(identity, payload):
    crc = crc_hqx((identity & 0x0FFF).to_bytes(2) + bytes(2) + payload, 0)
    return identity.to_bytes(2) + crc.to_bytes(2) + payload


def discard(random):
    return bytes([random.integers(16) << 4 | 0x0F]) + random.bytes(163)


def picture(number, segmented):
    shape = (120, 160) if segmented else (60, 80)
    return (29_000 + number + np.add.outer(np.arange(shape[0]), np.arange(shape[1]))).astype(np.uint16)


def telemetry_words(uptime_ms, counter, status=0x30):
    words = np.zeros(320, np.uint16)
    words[[0, 24]] = 14, 30_000
    for index, value in ((1, uptime_ms), (3, status), (20, counter)):
        words[index : index + 2] = value & 0xFFFF, value >> 16 & 0xFFFF
    return words


def frame_packets(pixels, random, telemetry=None, header=False):
    """One frame's share of the stream: with a 3.x's void segments, or a 2.x's two copies."""
    segmented = pixels.shape[1] == 160
    parts = [pixels.ravel()]
    if telemetry is not None:
        parts.insert(0 if header else 1, telemetry[: 320 if segmented else 240])
    runs = np.concatenate(parts).astype(">u2").reshape(4 if segmented else 1, -1, 80)
    packets = []
    for slot in range(12 if segmented else 3):
        for number, payload in enumerate(runs[slot % len(runs)]):
            top = random.integers(16) if number != 20 else slot + 1 if segmented and slot < 4 else 0
            packets.append(packet(int(top) << 12 | number, payload.tobytes()))
        packets += [discard(random) for _ in range(random.integers(4))]
    return packets


def stream(count, random, segmented=True, telemetry=None, first_uptime_ms=1000):
    return [
        one
        for number in range(count)
        for one in frame_packets(
            picture(number, segmented),
            random,
            telemetry_words(first_uptime_ms + 115 * number, 3 * number) if telemetry else None,
            header=telemetry == "header",
        )
    ]


def parse(raw, random):
    assembler, frames, at = FrameAssembler(), [], 0
    while at < len(raw):
        length = int(random.choice([1, 163, 164, 4096, 65436, 65436]))
        frames += assembler.feed(raw[at : at + length])
        at += length
    return frames + assembler.finish()


def next_number(packets, at):
    return next((one[1] for one in packets[at : at + 20] if len(one) > 1 and one[0] & 0x0F != 0x0F), None)


def damage(packets, random):
    """Leaves out the kind that no reader can see: a packet in the place of another of the same number."""
    packets = list(packets)
    for _ in range(random.integers(1, 12)):
        at, length = int(random.integers(len(packets))), int(random.choice([1, 1, 2, 3, 30, 60, 61, 63, 130]))
        kind, here = random.integers(8), next_number(packets, at)
        if (
            (here or kind == 5)
            and kind in (0, 1, 4, 5)
            and here == next_number(packets, len(packets) - at if kind == 5 else at + length)
        ):
            continue
        match kind:
            case 0:
                del packets[at : at + length]
            case 1:
                packets[at:at] = packets[at : at + length]
            case 2:
                packets[at] = packets[at][: random.integers(164)]
            case 3:
                packets[at] = random.bytes(int(random.integers(1, 500)))
            case 4:
                packets[at : at + length] = [bytes([random.choice([0, 255])]) * 164] * length
            case 5:
                packets[at], packets[-at] = packets[-at], packets[at]
            case _ if packets[at]:
                flipped = bytearray(packets[at])
                flipped[random.choice([0, 1, random.integers(164)]) % len(flipped)] ^= 1 << random.integers(8)
                packets[at] = bytes(flipped)
    return packets


def fuzz(packet_count, seed):
    """Returns how many packets went in, how many frames came out, and how many of those were torn."""
    random = np.random.default_rng(seed)
    layouts = [
        (segmented, telemetry) for segmented in (True, False) for telemetry in (None, "header", "footer")
    ]
    streams = {layout: stream(6, random, *layout) for layout in layouts}
    fed = frames = torn = 0
    while fed < packet_count:
        segmented, _ = layout = layouts[random.integers(len(layouts))]
        packets = damage(streams[layout], random)
        fed += len(packets)
        for frame in parse(b"".join(packets), random):
            frames += 1
            torn += not np.array_equal(frame.pixels, picture(int(frame.pixels[0, 0]) - 29_000, segmented))
        rubbish = Telemetry.parse(random.integers(0, 2**16, WORDS).astype(np.uint16))
        assert rubbish.in_centikelvin(picture(0, segmented)).dtype == np.uint16
    return fed, frames, torn
