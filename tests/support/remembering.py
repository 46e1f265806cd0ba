"""Work that always gives the same result, done once for the whole run and not once for each test."""

import subprocess
from functools import cache
from types import SimpleNamespace

import botocore.session

from seasift.acoustics.models import checking


def remember_model_trials(patch):
    """Each model still gets a real trial in a child process, which takes a second, but not a second trial."""
    trials = {}

    def run(command, *, input, timeout, **options):
        if (input, timeout) not in trials:
            trials[input, timeout] = subprocess.run(command, input=input, timeout=timeout, **options)
        return trials[input, timeout]

    patch.setattr(checking, "subprocess", SimpleNamespace(run=run, TimeoutExpired=subprocess.TimeoutExpired))


def remember_aws_descriptions(patch):
    """Every boto session parses megabytes of JSON that describe AWS. They hold no setting and no credential."""
    patch.setattr(botocore.session, "create_loader", cache(botocore.session.create_loader))
