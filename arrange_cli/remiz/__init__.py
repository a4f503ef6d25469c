"""The REMI-z vocabulary, its encoder and decoder, and the prompts."""
