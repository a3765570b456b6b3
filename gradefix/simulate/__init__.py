"""Simulated data with a planted truth, and the losses that measure an estimate against it."""
