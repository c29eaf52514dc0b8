"""Typed values as a person sees them. Other people's words always pass through `text.visible`, and never as markup."""
