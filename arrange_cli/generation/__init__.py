"""The segment loop, with its masks and costs."""
