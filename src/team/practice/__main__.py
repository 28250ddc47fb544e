"""`python -m team.practice` is `team-practice`, for a host on which nothing is installed."""

import sys

from team.practice.agent import main

sys.exit(main())
