"""The debugger as text, as a picture and as a page to step through."""
