# Plays a video enlarged by picosr:
#
#   mpv --vf=vapoursynth=picosr.vpy film.mkv
#   mpv '--vf=vapoursynth=picosr.vpy:user-data=[model=balanced,scale=3]' film.mkv
#
# mpv gives this script `video_in` and `user_data`. A scale of 1 restores the video at its own size.
from urllib.parse import parse_qsl

import vapoursynth as vs

import picosr.vapoursynth

clip = video_in
if clip.format.sample_type == vs.FLOAT:
    clip = clip.resize.Point(format=clip.format.replace(sample_type=vs.INTEGER, bits_per_sample=16))

options = {"model": "fast"} | dict(parse_qsl(globals().get("user_data", ""), strict_parsing=True, separator=","))
options |= {name: float(options[name]) for name in options.keys() & {"strength", "denoise", "deblur", "deblock"}}
scale = float(options.pop("scale", 2))
if scale == 1:
    picosr.vapoursynth.restore(clip, **options).set_output()
else:
    picosr.vapoursynth.upscale(clip, scale, **options).set_output()
