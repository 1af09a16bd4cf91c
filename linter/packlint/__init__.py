"""A static analyser for prompt packages."""

__version__ = "0.1.0"
