"""What ax itself did."""
