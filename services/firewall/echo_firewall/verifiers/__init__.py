"""The built-in verifiers, which are pure rules."""
