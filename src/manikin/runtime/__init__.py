"""What every part needs: errors, atomic writes, progress, threads and random streams."""
