"""Say why some of a deployment's files have no codes."""

from seasift.schemas.codes import CodeCoverage


def code_notes(coverage: CodeCoverage) -> list[str]:
    about = f"Deployment {coverage.deployment}"
    if not coverage.can_have_codes:
        return [f"{about} can have no codes: its model {coverage.model} has no usable embedding."]
    notes = []
    if n_gone := coverage.files_without_codes - coverage.files_to_fetch:
        notes.append(f"{about} cannot fetch the codes of {n_gone:,} of its files, which have left its source.")
    if coverage.files_unreadable:
        lines = [f"{about} could not read {coverage.files_unreadable:,} of its files for their codes:"]
        lines += [f"{each.file}: {each.problem}" for each in coverage.unreadable]
        if n_more := coverage.files_unreadable - len(coverage.unreadable):
            lines.append(f"and {n_more:,} more.")
        notes.append("\n  ".join(lines))
    return notes
