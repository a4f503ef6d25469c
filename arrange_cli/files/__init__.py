"""Songs in from files, and arrangements out to them."""
