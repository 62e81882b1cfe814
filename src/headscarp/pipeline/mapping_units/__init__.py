"""What a model scores: grid cells, or polygons such as slope units."""
