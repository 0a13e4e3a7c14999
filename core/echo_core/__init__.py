"""What every service may import: messages, clients, digests, CAM and the app factory."""
