"""`eval learning`."""

from argparse import Namespace

from vibdoc.app.commands.evals import finish
from vibdoc.evals.learning import evaluate_learning


def learning(arguments: Namespace) -> int:
    outcome = evaluate_learning(arguments.manifests, arguments.fleets, arguments.seed, with_networks=arguments.networks)
    return finish(outcome, arguments)
