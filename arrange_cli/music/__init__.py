"""Songs, instruments and harmony: no I/O and no tokens."""
