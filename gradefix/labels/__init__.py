"""True labels from crowd votes."""
