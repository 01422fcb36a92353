"""The release, and the version of the file formats that it writes."""

__version__ = "0.3.1"
FORMAT = 2
