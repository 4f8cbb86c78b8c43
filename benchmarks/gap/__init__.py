"""How often `maskcheck gap` names the right cause, on dumps from real models."""
