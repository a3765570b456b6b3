"""Correcting scores: the network, the terms of the convex program, its two back ends, and the default."""
