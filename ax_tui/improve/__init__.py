"""The life of a proposal, from evidence to verdict."""
