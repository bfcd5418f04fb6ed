"""Keys, compact JWS and sealed boxes."""
