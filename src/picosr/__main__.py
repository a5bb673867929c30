from picosr.cli import start

start()
