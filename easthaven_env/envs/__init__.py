"""The Gymnasium environments, and the batch of games that both of them step."""
