"""An experiment: its configuration, the lives, their scores, and the workers that live them."""
