"""What spans the packages below: setting a project up, writing and checking handoffs, the doctor and the demo."""
