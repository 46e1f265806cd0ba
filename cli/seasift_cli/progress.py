"""A progress bar for each stage of a long command."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from rich.progress import Progress

from seasift_cli.output import err

Stage = Callable[[str, int], Callable[[int], None]]


@contextmanager
def stages() -> Iterator[Stage]:
    """Show progress bars. Yields a function that begins a stage of so many steps, and returns its `advance`."""
    with Progress(console=err, transient=not err.is_terminal) as bars:

        def begin(title: str, total: int) -> Callable[[int], None]:
            if not err.is_terminal:  # a log gets no bars, and would stay empty for hours
                err.print(f"{title}...")
            return partial(bars.advance, bars.add_task(title, total=total))

        yield begin
