"""Text-safety policies in Chromium's format, and the verdicts that they give."""
