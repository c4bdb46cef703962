"""What fairseq trains with: optimizers, a learning-rate schedule and the criterion."""
