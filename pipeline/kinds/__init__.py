"""The kinds of question, a module each. TRAVERSE tries them in the `order` given here."""
