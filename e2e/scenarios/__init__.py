"""Stories played with the real clients. Each asserts on what reached the model."""
