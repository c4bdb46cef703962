"""What `compare` computes: metrics, groups of sentences and significance."""
