"""GraphQL, executed against GitHub's published schema, with its paging and its errors."""

import json
import re
from base64 import b64decode, b64encode

import graphql

from real_tools.github import nodes
from real_tools.github.records import Refused

PAGING = ("first", "last", "after", "before")


def load_schema(path):
    # The package also has the schema as source text, but the JSON is much quicker to build.
    found = json.loads(path.read_text(encoding="utf-8"))
    return graphql.build_client_schema(found.get("data", found), assume_valid=True)


def outline(query):
    """The outermost fields of a query, and whether it is a mutation."""
    try:
        operation = graphql.get_operation_ast(graphql.parse(query))
    except graphql.GraphQLError:
        operation = None
    if not operation:
        return (), False
    fields = [each for each in operation.selection_set.selections if isinstance(each, graphql.FieldNode)]
    return tuple(each.name.value for each in fields), operation.operation == graphql.OperationType.MUTATION


def answer(host, request):
    def resolve(source, info, **arguments):
        name = info.field_name
        if name not in source and request in host.merges_and_approvals:
            raise Refused("The stand-in lets only a test merge or approve.", "FORBIDDEN")
        # A quiet null would let a test pass on an answer that GitHub never gives.
        assert name in source, f"the stand-in does not serve {info.parent_type.name}.{name}"
        if not callable(source[name]):
            return source[name]
        if not graphql.get_named_type(info.return_type).name.endswith("Connection"):
            return source[name](**arguments)
        paging = {key: arguments.pop(key, None) for key in PAGING}
        return _page(source[name](**arguments), name, host.page_size, **paging)

    result = graphql.graphql_sync(
        host.schema, request.query, nodes.root(host), variable_values=request.variables, field_resolver=resolve
    )
    reply = {} if result.data is None else {"data": result.data}
    return reply | ({"errors": [_error(error) for error in result.errors]} if result.errors else {})


def _error(error):
    reply = dict(error.formatted)
    if isinstance(error.original_error, Refused):
        return {"type": error.original_error.kind, **reply}
    if error.path:  # the query was good, so this is a fault of the stand-in
        raise error
    if found := re.match(r"Cannot query field '(\w+)' on type '(\w+)'", error.message):
        reply["message"] = f"Field '{found[1]}' doesn't exist on type '{found[2]}'"
        reply["extensions"] = {"code": "undefinedField", "typeName": found[2], "fieldName": found[1]}
    return reply


def _page(items, name, cap, first, last, after, before):
    if first is not None and last is not None:
        raise Refused(f"Passing both `first` and `last` to paginate the `{name}` connection is not supported.")
    size = last if first is None else first
    if size is None:

        def refuse():
            message = f"You must provide a `first` or `last` value to properly paginate the `{name}` connection."
            raise Refused(message, "MISSING_PAGINATION_BOUNDARIES")

        return {"totalCount": len(items)} | dict.fromkeys(("nodes", "edges", "pageInfo"), refuse)
    if size > 100:
        message = f"Requesting {size} records on the `{name}` connection exceeds the `first` limit of 100 records."
        raise Refused(message, "EXCESSIVE_PAGINATION")
    size = min(size, cap)
    window = range(_place(after) + 1 if after else 0, min(_place(before), len(items)) if before else len(items))
    places = window[:size] if last is None else window[max(len(window) - size, 0) :]
    edges = [{"cursor": b64encode(f"cursor:{place}".encode()).decode(), "node": items[place]} for place in places]
    return {
        "totalCount": len(items),
        "nodes": [edge["node"] for edge in edges],
        "edges": edges,
        "pageInfo": {
            "hasPreviousPage": places.start > 0,
            "hasNextPage": places.stop < len(items),
            "startCursor": edges[0]["cursor"] if edges else None,
            "endCursor": edges[-1]["cursor"] if edges else None,
        },
    }


def _place(cursor):
    try:
        return int(b64decode(cursor).decode().removeprefix("cursor:"))
    except ValueError:
        raise Refused(f"`{cursor}` does not appear to be a valid cursor.", "INVALID_CURSOR_ARGUMENTS") from None
