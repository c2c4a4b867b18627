"""The CEL of a lock, which is the same for every extension: it checks a request against tables of pins.

CEL has no recursion, so a table lists its pins level by level, and each level has variables. An entry of a level is one
pin with the `new` and the `old` value at its place, and the `names` of their insides. No object holds bytes, so b''
stands for what is absent, and b'?' for what the stored object has no place for. `[value].map(name, …)` is a let.

A level takes two expressions, since the time to compile one grows faster than its length.
"""

from extensions.locks.pins import ABSENT, ANY, BY_INDEX, BY_LINE, LIST, MAP, NULL, OPAQUE, OPAQUE_PATTERN, TEXT, Pin

TABLES = "approved"  # the variables that hold them are numbered
STORED = "stored"  # a token that no value is, so that only the stored one passes
MOST_COST = 700_000  # of the 1,000,000 that are allowed, since others add to an object too
COST_OF_A_PIN = 200
REFUSES = "The lock refuses"

_PLACE = """[request.resource.group, request.resource.resource,
    request.resource.resource == 'namespaces' ? '' : request.?namespace.orValue(''),
    request.?name.orValue('')].join('/')"""
_BY = "('by' in node ? string(node.by[0]) : 'name')"
_ESCAPED = "replace('~', '~0').replace('/', '~1')"


def checks(chunks: int, depth: int, most_tables: int) -> dict[str, str]:
    """The variables that follow those with the tables.

    Each table for the object is tried in its turn by variables of its own, since the limit on cost is for each.
    """
    every = " + ".join(f"variables.{TABLES}{number}" for number in range(chunks)) or "[]"
    variables = {
        "place": _PLACE,
        "listed": f"dyn(dyn({every}).filter(e, variables.place in e[0][0][0]['for']).map(e, e[1]))",
    }
    for turn in range(most_tables):
        for level in range(depth):
            variables |= {f"found{turn}_{level}": _found(turn, level), f"level{turn}_{level}": _level(turn, level)}
        entries = " + ".join(f"variables.level{turn}_{level}" for level in range(depth))
        variables[f"faults{turn}"] = f"""size(variables.listed) <= {turn} ? '?' :
            request.?subResource.orValue('') != '' ? ', its subresource ' + request.subResource :
            ({entries}).filter(e, e.open).map(e, {_faults()}).join('')"""
    return variables


def is_affordable(pin: Pin) -> bool:
    """Whether checking an object stays well within the API server's limit on the cost of one expression."""
    return _cost(pin) <= MOST_COST


def _cost(pin: Pin) -> int:
    """Each entry of a list is searched for among their names."""
    searching = len(pin.order) * sum(1 + len(name) // 10 for name in pin.order)
    return 2 * searching + sum(COST_OF_A_PIN + _cost(inner) for inner in pin.inside.values())


def is_approved(most_tables: int) -> str:
    """An object with no table is another extension's, or one that RBAC refuses."""
    return " || ".join(["size(variables.listed) == 0", *(f"variables.faults{n} == ''" for n in range(most_tables))])


def refusal(most_tables: int) -> str:
    """By the table that comes nearest."""
    faults = f"[{', '.join(f'variables.faults{turn}' for turn in range(most_tables))}].filter(f, f != '?')"
    return (
        f"'{REFUSES} ' + {faults}.filter(f, {faults}.all(other, size(f) <= size(other)))"
        ".map(f, f.substring(2, size(f) < 900 ? size(f) : 900).replace('\\n', ' '))[0]"
    )


def _found(turn: int, depth: int) -> str:
    """The values at the places of one level's pins. Inside an entry that is not open, they are taken for equal."""
    pin = f"'node': dyn(node), 'by': dyn({_BY})"
    found = f"{{{pin}, 'new': dyn(object), 'old': oldObject == null ? dyn(b'?') : dyn(oldObject), 'at': dyn('')}}"
    if depth:
        new, old = _inside("p.new", "p.names", "s", "b''"), _inside("p.old", "p.was", "s", "b'?'")
        found = f"""[variables.level{turn}_{depth - 1}[int(node['in'][0])]].map(p, !p.open ?
            {{'new': dyn(b''), 'old': dyn(b''), 'by': dyn('')}} : [node['in'][1]].map(s,
            {{{pin}, 'new': dyn({new}), 'old': dyn({old}), 'at': dyn(p.at + '/' + s.{_ESCAPED})}})[0])[0]"""
    pins = f"variables.listed[{turn}]"
    return f"size({pins}) <= {depth} ? dyn([]) : dyn({pins}[{depth}].map(node, {found}))"


def _level(turn: int, depth: int) -> str:
    """The entries of one level. An entry is open unless nothing inside it is left to check."""
    order = _order("v.node")
    names = _names("new", f"size(new) == size({order}) ? {order} : dyn([])")
    entry = f"""{{'open': dyn(true), 'node': v.node, 'at': v.at, 'new': new, 'old': v.old, 'names': dyn({names}),
        'was': dyn({_names("v.old", "dyn([])")})}}"""
    new = f"v.by == '{BY_LINE}' && type(v.new) == string ? dyn(v.new.split('\\n')) : v.new"
    return f"""dyn(variables.found{turn}_{depth}.map(v, [{new}].map(new,
        v.new == v.old || type(new) != map && type(new) != list ? {{'open': dyn(false)}} : {entry})[0]))"""


def _order(node: str) -> str:
    return f"('order' in {node} ? {node}.order : dyn([]))"


def _names(value: str, of_positions: str) -> str:
    name = "type(x) != map ? string(x) : v.by in x ? string(x[v.by]) : ''"
    return f"""type({value}) == map ? dyn({value}.map(k, k)) : type({value}) != list ? dyn([]) :
        v.by in ['{BY_INDEX}', '{BY_LINE}'] ? ({of_positions}) : dyn({value}.map(x, {name})
        .map(n, 'prefix' in v.node && n.startsWith(v.node.prefix[0]) ? string(v.node.prefix[0]) : n))"""


def _inside(value: str, names: str, step: str, otherwise: str) -> str:
    """A stored list has no names where its entries go by position, and so none of them counts as stored."""
    return f"""type({value}) == map ? ({step} in {value} ? {value}[{step}] : dyn(b'')) :
        type({value}) != list || size({names}) != size({value}) ? dyn({otherwise}) :
        {step} in {names} ? {value}[{names}.indexOf({step})] : dyn(b'')"""


def _faults() -> str:
    """The paths at which one entry is not as its pin allows, each after a comma."""
    new, old = _inside("e.new", "e.names", "s", "b''"), _inside("e.old", "e.was", "s", "b'?'")
    order = _order("e.node")
    is_in_order = f"""size(e.names) == size(e.new) && (e.names == {order} ||
        e.names.filter(n, n in {order}) == {order}.filter(n, n in e.names) &&
        e.names.all(n, n in {order} || e.names.indexOf(n) == e.names.lastIndexOf(n)))"""
    others = f"('else' in e.node ? e.node['else'] : dyn(['{ABSENT}']))"
    lacking = f"""dyn(e.node.filter(k, k.startsWith('/')).map(k, k.substring(1)) +
        ('{STORED}' in {others} ? e.was : dyn([]))).filter(s, !(s in (type(e.new) == map ? e.new : e.names)))"""
    found = f"""type(n) == string ? '=' + n : type(n) == bytes ? '{ABSENT}' : n == null ? '{NULL}' :
        type(n) == map ? '{MAP}' : type(n) == list ? '{LIST}' : string(n)"""
    fits = f"""[('/' + s) in e.node ? e.node['/' + s] : {others}].all(tokens,
        type(n) != bytes && '{ANY}' in tokens || ({found}) in tokens || type(n) == string &&
        ('{TEXT}' in tokens || '{OPAQUE}' in tokens && n.matches(r'^({OPAQUE_PATTERN})$')))"""
    return f"""type(e.new) == list && !({is_in_order}) ? ', ' + string(e.at) :
        dyn(e.names + {lacking}).filter(s, ![dyn({new})].all(n, {fits} || n == dyn({old})))
        .map(s, ', ' + string(e.at) + '/' + s.{_ESCAPED}).join('')"""
