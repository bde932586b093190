//! The layout of text and Markdown.
