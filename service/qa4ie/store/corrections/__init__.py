"""Users' corrections of facts and entities."""
