import sys

from genc_studio.cli.main import main

sys.exit(main())
