"""Call a kernel: its arguments, its sizes, the tools that listen, and what can go wrong."""
