"""The words of a repository's domain, and which of several spellings its authors use."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ratchet_repo.conventions.casing import stems_of, words_of
from ratchet_repo.conventions.exemplary_files import Teachers
from ratchet_repo.graph.index import Graph

_MOST_TERMS = 40
_WEIGHTS = {"type": 4, "function": 2, "test": 0}  # Any other role weighs 1.
_EXEMPLARY_BONUS = 4  # How many more times such a file counts.
_FEWEST_USES = 3
_RATIO = 9  # Of one spelling's uses to all the others', for it to be the team's.
_ANY_PROGRAM = """about abstract add after all and any append apply are arg args argument array
    async attr attribute base before bool boolean buf buffer build byte call callback can char check
    class clear cls copy count create ctx cur current data def default delete dict does each else
    empty end err error exc exception exist expected extra false find first flag float fmt for found
    from func function generic get handle has helper idx impl index info init inner input instance
    int integer interface into item iter its key kwargs last left len length list load main make map
    max meta method min mixin must name new next non none not num number obj object off old one only
    opt option other out output over param parameter per pop prev process ptr read remove res result
    ret return right run self set should size start str string temp test text than that the this tmp
    true try tuple two type update use used util val valid value var was when with without wrap
    wrapped wrapper write"""
_STOP = frozenset(stems_of(_ANY_PROGRAM))
_SPELLINGS = """address addr, amount amt, argument arg, attribute attr, average avg, buffer buf,
    button btn, callback cb, column col, command cmd, config cfg conf configuration,
    connection conn, context ctx, count cnt, current cur curr, customer cust, database db,
    destination dest dst, directory dir, document doc, element elem, environment env, error err,
    event evt, expression expr, function func fn, image img, index idx,
    language lang, length len, manager mgr, message msg, number num, object obj,
    organization org organisation, package pkg, parameter param, password passwd pwd,
    position pos, previous prev, quantity qty, repository repo, request req, response resp,
    service svc, source src, statement stmt, temp tmp temporary, transaction txn tx, user usr,
    value val, color colour, canceled cancelled, normalize normalise, serialize serialise"""


def glossary_of(
    graph: Graph, teachers: Teachers, declared: Mapping[str, Sequence[str]]
) -> tuple[list[str], dict[str, tuple[str, ...]]]:
    """The terms, the declared ones first; and for each term, the words not to use for it."""
    weights, uses, spelt = Counter[str](), Counter[str](), dict[str, str]()
    public = set[str]()
    for (text, role), count in _declarations(graph, teachers).items():
        public.update(stems_of(text) if role in ("type", "function") else ())
        for word, stem in zip(words_of(text), stems_of(text), strict=True):
            weights[stem] += count * _WEIGHTS.get(role, 1)
            uses[stem] += count
            spelt[stem] = min(word, spelt.get(stem, word), key=lambda w: (len(w), w))
    taken = {" ".join(stems_of(w)) for term, others in declared.items() for w in (term, *others)}
    ranked = sorted(weights.keys() - _STOP - taken, key=lambda stem: (-weights[stem], stem))
    terms = [spelt[stem] for stem in ranked if len(stem) > 2 and weights[stem] > 1]
    aliases = {term: tuple(others) for term, others in declared.items() if others}
    return [*declared, *terms[:_MOST_TERMS]], aliases | dict(_spellings(uses, public, taken))


def _declarations(graph: Graph, teachers: Teachers) -> Counter[tuple[str, str]]:
    """In how many files each name has each role."""
    found = Counter[tuple[str, str]]()
    for path in (*(teachers.sources or teachers.written), *teachers.exemplary * _EXEMPLARY_BONUS):
        found.update({name[:2] for name in graph.files[path].names})
    return found


def _spellings(
    uses: Counter[str], public: set[str], taken: set[str]
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The most used first."""
    groups = (sorted(group.split(), key=lambda w: -uses[w]) for group in _SPELLINGS.split(","))
    for term, *others in sorted(groups, key=lambda group: -uses[group[0]]):
        enough = max(_FEWEST_USES, _RATIO * sum(uses[word] for word in others))
        # Variables called `err` do not make a type called `ParseError` foreign.
        is_general = term in public or len(term) > min(map(len, others))
        if uses[term] >= enough and is_general and taken.isdisjoint((term, *others)):
            yield term, tuple(others)
