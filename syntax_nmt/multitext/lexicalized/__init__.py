"""The labelled, lexicalised grammar with which a trained model translates."""
