"""Money, crashes, full disks and failed calls, against a provider that keeps its own bill."""
