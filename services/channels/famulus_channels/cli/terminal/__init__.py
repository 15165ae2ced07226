"""Reading from and drawing on terminals and pipes."""
