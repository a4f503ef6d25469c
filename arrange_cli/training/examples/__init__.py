"""From songs to rows of tokens: the self-supervised tasks and their targets."""
