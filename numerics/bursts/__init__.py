"""From the photons that an instrument records to bursts: colours, background, search, selection."""
