"""The cases of draws, and the bounds on how many draws one may ask for."""
