"""Tiny pictures that know when and where they were taken."""

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from tests.indexer.tiny import photo, settled


def save_dated(path, subject, shot, taken, position=None):
    """`position` is north and east, in degrees."""
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %H:%M:%S}"
    if position:
        exif.get_ifd(IFD.GPSInfo).update(
            {
                GPS.GPSLatitudeRef: "N",
                GPS.GPSLatitude: (position[0], 0, 0),
                GPS.GPSLongitudeRef: "E",
                GPS.GPSLongitude: (position[1], 0, 0),
            }
        )
    photo(subject, shot).save(path, quality=95, exif=exif)
    return settled(path)
