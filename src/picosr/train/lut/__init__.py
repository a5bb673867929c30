"""Training 4-D table models, directly or by way of networks."""
