"""Theory set against simulation."""
