"""The trainable forms of the models that redraw worn pictures: their networks, and their estimator."""
