"""What every other folder uses: errors, settings, wording and the way that results are shown."""
