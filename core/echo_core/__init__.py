"""What every service may import: messages, clients, digests, CAM and the app factory."""

__version__ = "0.2.0"
