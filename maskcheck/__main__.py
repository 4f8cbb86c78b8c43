import sys

from maskcheck.cli import main

sys.exit(main())
