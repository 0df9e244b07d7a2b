from themetag.cli import run

run()
