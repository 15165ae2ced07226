"""Erases a topic from every service, asked for over HTTP or in a chat."""
