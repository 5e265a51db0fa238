"""Theory set against simulation and against measured data."""
