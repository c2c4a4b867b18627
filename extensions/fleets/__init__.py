"""What an extension set declares for each cluster, and whose turn it is. No Django and no network."""
