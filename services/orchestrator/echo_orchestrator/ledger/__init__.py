"""The one door to the world: every effect is reserved, performed and receipted here."""
