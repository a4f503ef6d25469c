"""Four judges that share no code with the product. Each runs as a script, too."""
