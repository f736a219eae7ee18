"""Mozilla Common Voice: clips/ and its lists."""

from pathlib import Path

from baseline_mfcc.corpus.records import Corpus, Failure, Utterance
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import numbered_lines

# invalidated.tsv is left out: listeners found that those clips do not say their sentence.
LISTS = ("validated.tsv", "train.tsv", "dev.tsv", "test.tsv", "other.tsv")


def common_voice_lists(path: Path) -> list[Path]:
    """The lists of a Common Voice tree, or `path` itself if it is one of them."""
    if path.is_file():
        return [path] if path.name in (*LISTS, "invalidated.tsv") and (path.parent / "clips").is_dir() else []
    return [path / name for name in LISTS if (path / name).is_file() and (path / "clips").is_dir()]


def read_common_voice(path: Path) -> Corpus:
    utterances, failures = {}, []
    for listing in common_voice_lists(path):
        # Split by hand: Common Voice does not quote, and its sentences hold bare quotation marks.
        header, *rows = [[cell.strip() for cell in line.split("\t")] for _, line in numbered_lines(listing)] or [[]]
        header = [name.lower() for name in header]
        if not {"client_id", "path", "sentence"} <= set(header):
            raise InputError(f"{listing} lacks the columns client_id, path and sentence. Use the published file.")
        for cells in rows:
            row = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
            utt, clip = Path(row["path"]).stem or row["client_id"], listing.parent / "clips" / row["path"]
            if len(cells) > len(header):
                failures.append(Failure(utt, f"Its row in {listing} has more cells than the header. Remove a tab."))
            sex = {"fem": "f", "mal": "m"}.get(row.get("gender", "")[:3].lower(), "")
            utterances[utt] = Utterance(utt, row["client_id"], row["sentence"], str(clip.absolute()), sex=sex)
    return Corpus(path, "Common Voice", [utterances[utt] for utt in sorted(utterances)], failures)
