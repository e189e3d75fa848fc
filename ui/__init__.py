"""The dock and the dialogs. They collect parameters and run Processing algorithms, and compute nothing."""
