"""Text to phones, and pronunciation variants."""
