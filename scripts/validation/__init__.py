"""What the validation scripts measure. The tests run small parts of it."""
