"""Tables and answers as text to save or send."""
