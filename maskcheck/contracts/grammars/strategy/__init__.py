"""Drawn grammars, vocabularies, walks and schedules."""
