import sys

from shm_lightning.cli.main import main

sys.exit(main())
