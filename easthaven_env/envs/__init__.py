"""The Gymnasium environments, and the episodes that both of them step."""
