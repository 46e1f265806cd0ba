"""Check the new source of a deployment that has been moved or copied, before it is taken."""

from collections.abc import Collection, Mapping

from sqlalchemy import select

from seasift.core.errors import ConflictError
from seasift.inputs.archive.opening import open_source
from seasift.inputs.archive.records import FileRecord, key_to_bytes, pair_up, stem_of, suffix_of
from seasift.inputs.archive.sources import Source
from seasift.inputs.archive.survey import survey
from seasift.store.database import Database
from seasift.store.registry import Roots
from seasift.store.stored_files import read_files
from seasift.store.tables import Deployment, Recording

_HEADERS_COMPARED = 20
_COUNTED = ~Recording.missing & ~Recording.replaced & Recording.left_out.is_(None) & Recording.rate_hz.is_not(None)


def check_move(database: Database, deployment_id: int, source: str, roots: Roots, *, accept_missing: bool) -> None:
    """Refuse a new source that is a mistake or an unfinished copy."""
    with database() as session:
        if source == session.scalar(select(Deployment.source).filter_by(id=deployment_id)):
            return
        stored = read_files(session, (Recording.deployment_id == deployment_id) & _COUNTED)
    target = open_source(source, roots)
    target.check()
    if not any(each.scored for each in stored.values()):
        return  # nothing can be lost, and the old source may be the mistake
    files = {id_: each.record for id_, each in stored.items()}
    sizes = {key_to_bytes(each.entry.key): each.entry.size_bytes for each in survey(target, known=lambda *_: True)}
    by_name = _match_by_name(files, sizes)
    missing = _missing_ids(target, files, by_name, sizes)
    if other := next((id_ for id_ in missing if id_ in by_name), None):
        raise ConflictError(
            f"{files[other].file} under {source} is not the file that was analysed, so the source was not changed. "
            "Check that this is the right place, and that the copy is complete. If that one is lost for good, "
            "take it out of the new source and add accept_missing (--accept-missing)."
        )
    if len(missing) == len(files):
        raise ConflictError(f"{source} holds none of this deployment's files, so the source was not changed.")
    if missing and not accept_missing:
        raise ConflictError(
            f"{source} holds only {len(files) - len(missing):,} of this deployment's {len(files):,} files, so the "
            f"source was not changed. It lacks {files[missing[0]].file}, for one. Complete the copy; or, if the "
            "others are lost for good, add accept_missing (--accept-missing), which keeps their results."
        )


def _match_by_name(files: Mapping[int, FileRecord], keys: Collection[bytes]) -> dict[int, bytes]:
    """For each file, a key of its own with the same path or else the same name, whatever the suffix."""
    by_name: dict[int, bytes] = {}
    for name in (bytes, lambda key: key.rpartition(b".")[0], stem_of):
        taken = set(by_name.values())
        free = {name(key): key for key in keys if key not in taken}
        for id_, file in files.items():
            if id_ not in by_name and name(file.key) in free:
                by_name[id_] = free.pop(name(file.key))
    return by_name


def _missing_ids(
    target: Source, files: Mapping[int, FileRecord], by_name: Mapping[int, bytes], sizes: Mapping[bytes, int]
) -> list[int]:
    """The files whose audio is not there. Headers are read for a few, and for any that name and size leave in doubt."""
    plausible = [
        id_
        for id_, key in by_name.items()
        if (sizes[key] == files[id_].size_bytes if suffix_of(key) == suffix_of(files[id_].key) else sizes[key] > 0)
    ]
    trusted = set(plausible) - set(plausible[:: len(plausible) // _HEADERS_COMPARED + 1])
    found = _found_ids(target, files, trusted, {by_name[id_] for id_ in by_name.keys() - trusted})
    if len(found) + len(trusted) < len(files):  # renamed on the way, perhaps, so that no name can be trusted
        trusted, found = set(), _found_ids(target, files, (), sizes.keys())
    return [id_ for id_ in files if id_ not in trusted and id_ not in found]


def _found_ids(
    target: Source, files: Mapping[int, FileRecord], skip: Collection[int], keys: Collection[bytes]
) -> set[int]:
    has_uncompressed = any(file.spots and not file.md5 for file in files.values())
    listed = survey(target, known=lambda key, _: key_to_bytes(key) not in keys, spot_check_all=has_uncompressed)
    read = [each for each in listed if not each.known]
    sought = {id_: file for id_, file in files.items() if id_ not in skip}
    found = {id_ for id_, _ in pair_up(sought, dict(enumerate(map(FileRecord.of, read))), lambda *_: True)}
    # In archive storage, only its name and size can vouch for a file.
    archived = {(key_to_bytes(each.entry.key), each.entry.size_bytes) for each in read if each.out_of_reach}
    return found | {id_ for id_, file in sought.items() if (file.key, file.size_bytes) in archived}
