"""The firewall: finds evidence, and accepts only the answers that it holds."""
