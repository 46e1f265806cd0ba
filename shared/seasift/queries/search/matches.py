"""The frames that are most like some examples."""

from collections.abc import Sequence
from functools import partial

from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError
from seasift.queries.reviews.sample_ranges import describe_ranges
from seasift.queries.search.examples import Example, codes_for, read_examples
from seasift.queries.search.ranking import similarity_to
from seasift.queries.search.scanning import Rank, best_frames
from seasift.queries.search.scope import SearchScope, search_scope
from seasift.schemas.search import ExampleView, MatchView, SearchFilters, SearchQuery, SearchView


def search(session: Session, query: SearchQuery) -> SearchView:
    """Search by frames of analysed recordings, or by the tokens of clips. No audio is read."""
    scope = search_scope(session, query)
    like, unlike = (read_examples(session, scope.jobs, names) for names in (query.examples_for, query.unlike))
    return find_matches(session, scope, query, like, unlike)


def find_matches(
    session: Session, scope: SearchScope, filters: SearchFilters, like: Sequence[Example], unlike: Sequence[Example]
) -> SearchView:
    if both := {each.name for each in like} & {each.name for each in unlike}:
        raise InvalidInputError(f"{min(both)} is given both as like and as unlike. Leave out one of them.")
    examples = [*like, *unlike]
    notes = [note for each in examples for note in each.notes] + _model_notes(scope, like, unlike) + scope.notes
    jobs = [job for job in scope.jobs if len(codes_for(like, job))]
    ranks: dict[int, Rank] = {
        job.id: partial(similarity_to, like=codes_for(like, job), unlike=codes_for(unlike, job)) for job in jobs
    }
    found = best_frames(session, jobs, filters, ranks, filters.limit, classes=scope.classes, per_hour=filters.per_hour)
    if not found:
        lacking = f"is detected as {' or '.join(scope.classes)}" if scope.classes else "has a code and is effort"
        notes.append(f"No frame of what was searched {lacking}.")
    of_examples = [each.samples for each in examples if each.samples]
    views = describe_ranges(session, [each.samples for each in found] + of_examples)
    return SearchView(
        items=[MatchView(**dict(views[each.samples]), similarity=round(each.rank, 4)) for each in found],
        examples=[
            ExampleView(
                name=each.name,
                is_wanted=number < len(like),
                frame=each.samples and views[each.samples],
                notes=list(each.notes),
            )
            for number, each in enumerate(examples)
        ],
        notes=notes,
    )


def _model_notes(scope: SearchScope, like: Sequence[Example], unlike: Sequence[Example]) -> list[str]:
    """Codes of different original models cannot be compared."""
    notes, searched = [], set()
    for job in scope.jobs:
        about, advice = f"Deployment {job.deployment_id}", "An uploaded clip works for every model."
        if not len(codes_for(like, job)):
            notes.append(f"{about} is not searched: another model analysed it than analysed the example. {advice}")
            continue
        searched.add(job.projection_id)
        if n_lacking := len(like) + len(unlike) - len(codes_for([*like, *unlike], job)):
            notes.append(
                f"{about} is searched without {n_lacking} of the examples, which another model analysed. {advice}"
            )
    if len(searched) > 1:
        notes.append("This search spans different models, whose similarities are only roughly comparable.")
    return notes
