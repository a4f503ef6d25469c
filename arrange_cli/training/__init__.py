"""The corpus, the training examples, the loop and the metrics."""
