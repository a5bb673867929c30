"""4-D table models: SR-LUT and MuLUT."""
