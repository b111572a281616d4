"""What the guard runs when the supervisor has been killed."""

from thence.pipeline.settings import Settings
from thence.workers.local.launcher import clear_orphans

clear_orphans(Settings.load())
