"""From an inventory and a stack of factors to rows of mapping unit x period."""
