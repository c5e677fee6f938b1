"""What an old JSON value has that a new one lacks. Additions are not losses."""


def losses(old, new, place=""):
    if isinstance(old, dict) and isinstance(new, dict):
        return [
            loss
            for key, value in old.items()
            for loss in (
                losses(value, new[key], f"{place}/{key}")
                if key in new
                else [f"{place}/{key} is gone"]
            )
        ]
    if isinstance(old, list) and isinstance(new, list):
        if len(old) == len(new):
            return losses(dict(enumerate(old)), dict(enumerate(new)), place)
        gone = (item for item in old if all(losses(item, other) for other in new))
        return [f"{place} has lost {item!r:.200}" for item in gone]
    return [] if old == new else [f"{place} was {old!r:.200}, and is {new!r:.200}"]


def missing_fields(old, new, place=""):
    """Only the fields count, and not their values."""
    return sorted(f"{name} is gone" for name in set(_fields(old, place)) - set(_fields(new, place)))


def _fields(value, place):
    if isinstance(value, list):
        for item in value:
            yield from _fields(item, place)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{place}/{key}"
            yield from _fields(item, f"{place}/{key}")
