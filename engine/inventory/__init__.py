"""What is measured in the field: plots, quantities, trees, equations, heights and carbon."""
