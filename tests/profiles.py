"""Small invented profiles, and invented ratings of their rows."""

import json

from manikin.cohort.loading import profile_path
from manikin.cohort.ratings import fingerprint

HEAD = """
[[studies]]
name = "one"
patients = 100
source = "assumed"
percent = { A = 70, B = 30 }
"""


def write_profile(folder, features, figures, rules=(), more=""):
    """`figures` are blocks of TOML lines."""
    blocks = "".join(f'[[figures]]\nsource = "assumed"\n{block}\n' for block in figures)
    holds = "".join(f"[[rules]]\nsource = \"assumed\"\nholds = '{rule}'\n" for rule in rules)
    path = folder / "profile.toml"
    path.write_text(f"{HEAD}\n[features]\n{features}\n{blocks}{holds}{more}", encoding="utf-8")
    return path


def edited(folder, name, old, new):
    text = profile_path(name).read_text(encoding="utf-8")
    assert old in text
    (folder / "edited.toml").write_text(text.replace(old, new, 1), encoding="utf-8")
    return folder / "edited.toml"


def write_ratings(folder, frame, rater, ratings, by="diagnosis"):
    """`ratings` gives each row, from 1, a mark or a whole entry."""
    entries = [
        {"row": row, **({"rating": said} if isinstance(said, str) else said)}
        for row, said in ratings.items()
    ]
    head = {"format": "manikin-ratings", "version": 1, "table": fingerprint(frame.cast(str))}
    path = folder / f"{rater}.json"
    path.write_text(json.dumps(head | {"by": by, "rater": rater, "ratings": entries}))
    return path
