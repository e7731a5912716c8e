from nearsay.cli import run

run()
