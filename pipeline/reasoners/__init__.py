"""What turns evidence into an answer: `evidence` computes it, and `model` asks a model."""
