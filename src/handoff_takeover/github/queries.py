"""What we ask the host, in GitHub's GraphQL."""

_PAGE = "pageInfo { hasNextPage endCursor }"
_PULL = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { %s(first: 100, after: $after) {
    nodes { id body author { login } %s } %s } } } }"""

REVIEWS = _PULL % ("reviews", "state authorCanPushToRepository", _PAGE)
COMMENTS = _PULL % ("comments", "authorAssociation", _PAGE)
LINE_COMMENTS = f"""query($id: ID!, $after: String) {{
  node(id: $id) {{ ... on PullRequestReview {{ comments(first: 100, after: $after) {{
    nodes {{ id path line body }} {_PAGE} }} }} }} }}"""
CHECKS = f"""query($owner: String!, $name: String!, $oid: GitObjectID!, $after: String) {{
  repository(owner: $owner, name: $name) {{ object(oid: $oid) {{ ... on Commit {{ statusCheckRollup {{
    contexts(first: 100, after: $after) {{ nodes {{
      ... on CheckRun {{ id databaseId name conclusion detailsUrl title summary text }}
      ... on StatusContext {{ id context state description targetUrl }} }} {_PAGE} }} }} }} }} }} }}"""
SET_BODY = """mutation($id: ID!, $body: String!) {
  updatePullRequest(input: {pullRequestId: $id, body: $body}) { pullRequest { id } } }"""
