"""The trainable forms of an adaptive model. Each learns one part, and carries the others along unchanged."""
