"""A trace as text, HTML and a picture."""
