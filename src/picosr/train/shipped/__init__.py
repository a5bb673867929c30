"""How each shipped weight file is made, from nothing but the open data. `files.FILES` lists them."""
