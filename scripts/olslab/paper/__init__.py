"""A class's worksheets and solutions as PDF files, typeset from their pages by typst."""
