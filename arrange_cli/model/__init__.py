"""The checkpoint and the engines that run it."""
