"""Loads one function or class out of a module that will not import."""
