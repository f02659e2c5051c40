"""The methods that learn encoded rows and draw new ones."""
