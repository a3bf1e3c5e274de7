"""Write results so that nothing is overwritten unasked and nothing partial looks complete."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from simbouts.errors import InputError

_FORMULA_START = r"^(?=[=+\-@\t\r])"


def _refuse_existing(path: Path) -> InputError:
    return InputError(
        f"{path} already exists. Choose another place, or replace it with --overwrite "
        "(overwrite=true among KEY=VALUE settings, overwrite=True in Python)."
    )


def _partial_name(path: Path) -> str:
    return f".{path.name}.{uuid.uuid4().hex[:8]}.partial"


@contextmanager
def _reporting_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise InputError(f"No room to write {path}. Free some disk space.") from None
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
        raise


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write in {folder.parent}: {error.strerror}. Choose another place."
        ) from None


@contextmanager
def new_file(path: str | Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a hidden file to write, and give it the name `path` only on success."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file name.")
    if path.exists() and not overwrite:
        raise _refuse_existing(path)
    _make_folder(path.parent)
    partial = path.with_name(_partial_name(path))
    try:
        with _reporting_write_errors(path):
            partial.touch()
            yield partial
            if path.exists() and not overwrite:
                raise _refuse_existing(path)
            partial.replace(path)
    finally:
        if partial.exists():
            partial.unlink()


@contextmanager
def new_results(
    folder: str | Path, names: tuple[str, ...], *, overwrite: bool = False
) -> Iterator[Path]:
    """Yield a hidden folder to fill, and move its content into `folder` only on success.

    `names` are the files and folders that the command may write. If `folder` holds one of them
    it is refused before any work; with `overwrite` they are all replaced. The first name is
    moved last, so its presence means that the results are complete.
    """
    folder = Path(folder).expanduser()
    made_here = not folder.exists()

    def earlier() -> list[Path]:
        found = [folder / name for name in names if (folder / name).exists()]
        if found and not overwrite:
            raise _refuse_existing(found[0])
        return found

    staging = folder / _partial_name(Path("results"))
    _make_folder(staging)
    try:
        earlier()
        with _reporting_write_errors(folder):
            yield staging
            with _sole_writer(folder):
                for old in earlier():
                    old.replace(staging / _partial_name(old))
                written = [entry for entry in staging.iterdir() if entry.suffix != ".partial"]
                for entry in sorted(written, key=lambda entry: entry.name == names[0]):
                    entry.replace(folder / entry.name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        if made_here and not any(folder.iterdir()):
            folder.rmdir()


@contextmanager
def _sole_writer(folder: Path) -> Iterator[None]:
    """Keep two runs that finish together from mixing their files."""
    lock = folder / ".moving"
    try:
        os.close(os.open(lock, os.O_CREAT | os.O_EXCL))
    except FileExistsError:
        raise InputError(
            f"Another run is writing to {folder}. If none is, delete {lock}."
        ) from None
    try:
        yield
    finally:
        lock.unlink()


def write_csv(table: pd.DataFrame, path: str | Path, *, append: bool = False) -> None:
    """Write a table as CSV in which no text can act as a spreadsheet formula.

    Text that starts with = + - or @ gets a leading apostrophe. The byte-order mark makes
    Excel read accents correctly.
    """

    def as_text(values: pd.Series) -> pd.Series:
        if isinstance(values.dtype, pd.CategoricalDtype):
            return values.cat.rename_categories(as_text(pd.Series(values.cat.categories)).array)
        if pd.api.types.is_numeric_dtype(values) or pd.api.types.is_datetime64_any_dtype(values):
            return values
        return values.replace(_FORMULA_START, "'", regex=True)

    safe = pd.DataFrame({name: as_text(table[name]) for name in table.columns})
    safe.columns = pd.Index(as_text(pd.Series(safe.columns, dtype=object)))
    safe.to_csv(
        path,
        index=False,
        mode="a" if append else "w",
        header=not append,
        encoding="utf-8" if append else "utf-8-sig",
        float_format="%.12g",
    )
