"""Results as text, JSON, JUnit, Markdown and HTML."""
