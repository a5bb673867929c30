# The script that `picosr play` gives mpv. docs/players.md lists what its `user-data` takes.
from picosr.player.script import for_mpv

for_mpv(globals()).set_output()
