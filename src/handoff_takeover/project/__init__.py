"""Commands that span the other packages: init, new, ask, doctor, demo."""
