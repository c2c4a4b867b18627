"""Where names that were released, and have since moved, still resolve. Nothing else imports from here."""
