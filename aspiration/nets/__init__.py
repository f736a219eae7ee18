"""Every network: pretrained encoders, their heads, and the small NumPy ones."""
