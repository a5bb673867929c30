"""The trainable forms of the demosaicing models."""
