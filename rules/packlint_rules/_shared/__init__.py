"""What several families need. No rule is declared here."""
