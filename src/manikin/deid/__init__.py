"""Real tables, notes and images, without the person in them."""
