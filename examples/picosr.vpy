# Plays a video at twice its size with `fast`, unless `user-data` says otherwise:
#
#   mpv --vf=vapoursynth=picosr.vpy film.mkv
#   mpv '--vf=vapoursynth=picosr.vpy:user-data=[model=balanced,scale=3]' film.mkv
#   mpv '--vf=vapoursynth=picosr.vpy:user-data=[fit=1920x1080]' film.mkv
#
# A scale of 1 restores the video at its own size.
from picosr.player.script import for_mpv

for_mpv(globals(), model="fast", scale="2").set_output()
