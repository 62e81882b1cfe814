"""What any raster program needs: grids, shapes, a tile store, tasks, notes and errors. It knows no landslides."""
