import sys

from nearsay.cli import main

sys.exit(main())
