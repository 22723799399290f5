"""Reads the measurement pages of github.com/dougallj/applecpu."""
