"""From scores to decisions: uncertainty, cut-offs, explanations, further reviews and comparisons."""
