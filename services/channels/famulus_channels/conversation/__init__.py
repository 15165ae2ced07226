"""What chatting is like on any channel: its state, its slash commands and what they show."""
