"""Rendering of worksheets, solutions and the text of quiz variants."""
