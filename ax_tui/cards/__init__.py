"""Knowledge cards: Markdown files that reach an agent only when they are relevant.

The prompt hook imports hooks, delivery, store, config, gate, text, scopes, retrieval, feedback and packer.
Those stay on the standard library, and every import in them is paid for at every prompt.
"""
