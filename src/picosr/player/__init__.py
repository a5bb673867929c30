"""Playing a video in mpv, enlarged to fit the screen as fast as the machine allows."""
