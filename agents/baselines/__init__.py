"""The agents that the Hebbian ones are compared with."""
