"""The interpretation of a model's scores: their scale, and the class that each stands for."""
