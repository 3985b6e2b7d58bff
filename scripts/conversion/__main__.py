import sys

from conversion.judge import main

sys.exit(main())
