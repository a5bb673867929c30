"""The trainable form of table networks."""
