"""What runs beside Thanos in the built-in store's pods."""
