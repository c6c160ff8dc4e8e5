"""What each request costs: by the config file's prices, else by the genai-prices catalogue."""
