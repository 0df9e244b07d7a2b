"""The first scans of a progressive JPEG, which hold all that a picture of an eighth of its size shows."""

import re

_END, _SCAN = b"\xff\xd9", 0xDA
# In a scan's data, 0xFF is followed only by a zero, a restart marker or more of itself.
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")


def coarse_scans(jpeg: bytes) -> bytes:
    """The file with the scans of each block's mean, and with the first scan of detail for each channel.

    libjpeg blurs a channel that has no detail at all.
    """
    kept, detailed = [jpeg[:2]], set[bytes]()
    marker = _MARKER.search(jpeg, 2)
    while marker and marker[0] != _END:
        start = marker.start()
        header = jpeg[start : start + 2 + int.from_bytes(jpeg[start + 2 : start + 4])]
        marker = _MARKER.search(jpeg, start + max(2, len(header)))
        # A scan's header names its channels, and ends with its first and last coefficient and their bits.
        is_detail = len(header) > 8 and header[1] == _SCAN and header[-3] > 0
        if not (is_detail and header[5:6] in detailed):
            kept.append(jpeg[start : marker.start() if marker else None])
        if is_detail:
            detailed.add(header[5:6])
    return b"".join([*kept, _END])
